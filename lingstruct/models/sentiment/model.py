SentimentModel = None

"""What links, a dictionary and spelling say of tags and trees, as learnt from languages that have treebanks."""

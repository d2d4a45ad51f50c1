from lingstruct._ext.forest import best as best
from lingstruct._ext.forest import entropy as entropy
from lingstruct._ext.forest import max_marginals as max_marginals
from lingstruct._ext.forest import sample as sample
from lingstruct._ext.forest import sums as sums
from lingstruct._ext.forest import top_k as top_k

from lingstruct._ext.forest import best as best
from lingstruct._ext.forest import sums as sums

from lingstruct.arrays import Floats, Ints

def sgd_step(
    weights: Floats,
    lags: Floats | None,
    l1_paid: Floats | None,
    slots: Ints,
    touched: Ints,
    sums: Floats,
    rate: float,
    l1_due: float,
    age: float,
) -> None: ...
def adagrad_step(
    weights: Floats,
    squares: Floats,
    l1_paid: Floats | None,
    l2_paid: Floats,
    slots: Ints,
    touched: Ints,
    sums: Floats,
    rate: float,
    damping: float,
    l1_due: float,
    l2_due: float,
) -> None: ...

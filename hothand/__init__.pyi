from . import datasets as datasets
from . import plots as plots
from . import published as published
from .form._model import FormModel as FormModel
from .power._normal import detectable_effect as detectable_effect
from .streaks._bias import expected_difference as expected_difference
from .streaks._bias import expected_make_rate as expected_make_rate

from ._cornell import cornell_shooters as cornell_shooters
from ._free_throws import free_throw_paper as free_throw_paper
from ._scorecard import scorecard as scorecard
from ._shots import authors_results as authors_results
from ._shots import complete_games as complete_games
from ._shots import scored_shots as scored_shots
from ._tigers import tigers_report as tigers_report

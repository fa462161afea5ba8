import pandas as pd

from hothand._core.result import Result


def test_names_stay_text_in_a_notebook():
    class Names(Result):
        def _blocks(self):
            return ["<b>A$AP</b>", pd.DataFrame({"n": [1.0]}, index=["<i>Jokić</i>"])]

    html = Names()._repr_html_()
    assert "<b>" not in html
    assert "&lt;i&gt;Jokić" in html
    assert "<b>A$AP</b>" in repr(Names())

"""Tables whose rows part their cells at different places."""

from hypothesis import example, given
from hypothesis import strategies as st

from quire_model.elements import Block
from quire_worker.flow.story import Story, StoryCell


def cell(text, span):
    story = Story()
    story.blocks.append([Block(text=text)])
    return StoryCell(story, column_span=span)


@given(st.lists(st.lists(st.integers(1, 4), min_size=2, max_size=4), min_size=1, max_size=6))
@example([[2, 1], [2, 1], [1, 2]])
def test_every_cell_keeps_a_place_of_its_own(spans):
    story = Story()
    story.table([[cell(f"c{at}", span) for at, span in enumerate(row)] for row in spans])

    (table,) = story.elements
    for number, row in enumerate(spans, 1):
        cells = [it for it in table.cells if it.row == number]
        covered = [it.column + step for it in cells for step in range(it.column_span)]
        assert [it.text for it in cells] == [f"c{at}" for at in range(len(row))]
        assert covered == sorted(set(covered)) and len(covered) >= len(row)

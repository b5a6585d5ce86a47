import matplotlib

from nnrw.plots.style import literal, panels, save, talk_style


@talk_style()
def figure_with(title):
    figure, axes = panels(size=(2, 2))
    axes[0, 0].set_title(literal(title))
    return figure


def test_saves_both_formats_reproducibly_and_leaves_no_global_state(tmp_path):
    before = matplotlib.rcParams["font.size"]
    title = r"$\not_a_formula{$ 桓"  # drawing this as a formula would raise
    first, second = (save(figure_with(title), tmp_path / stem) for stem in ("a0.1", "b"))
    assert [path.name for path in first] == ["a0.1.png", "a0.1.pdf"]
    assert [path.read_bytes()[:4] for path in first] == [b"\x89PNG", b"%PDF"]
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
    assert matplotlib.rcParams["font.size"] == before

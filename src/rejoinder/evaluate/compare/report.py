"""report.json, and the one page that shows it."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from rejoinder.evaluate.compare import plots, tables
from rejoinder.evaluate.compare.comparison import Report
from rejoinder.store.documents import write_document
from rejoinder.store.paths import AnyPath, replacing
from rejoinder.store.tally import listing


def html(report: Report) -> str:
    """It needs no other file, and runs no script."""

    def image(plot: plots.Plot) -> str:
        svg = plots.render(plot, report, "svg")
        return f"data:image/svg+xml;base64,{b64encode(svg).decode()}" if svg else ""

    templates = Environment(
        loader=PackageLoader("rejoinder.evaluate.compare", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    page = templates.get_template("report.html")
    return page.render(report=report, tables=tables, plots=plots, image=image, listing=listing)


def write_report(folder: AnyPath, report: Report) -> AnyPath:
    write_document(folder / "report.json", report)
    page = folder / "report.html"
    with replacing(page) as draft:
        draft.write_text(html(report), encoding="utf-8")
    return page

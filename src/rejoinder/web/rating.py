"""The rating pages. A rater's name is in the address, so a bookmark goes on where they stopped."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from rejoinder.evaluate.study.design import ASPECTS, SCORES, Study, Thread
from rejoinder.evaluate.study.raters import similar_names
from rejoinder.evaluate.study.ratings import (
    MAX_NAME_CHARACTERS,
    Answers,
    Question,
    Ratings,
    rater_name,
)

_SHOWN = "shown."  # before a field's name, for the score that the page last knew to be saved


def rating_pages(study: Study, ratings: Ratings) -> Blueprint:
    pages = Blueprint("rating", __name__)

    @pages.context_processor
    def constants() -> dict[str, object]:
        total = len(study.threads)
        return {"aspects": ASPECTS, "scores": SCORES, "total": total, "study": ratings.study}

    @pages.before_request
    def check_study() -> None:
        """Two studies may share a reply, so an open page could save into the wrong one."""
        if (asked := request.args.get("study", ratings.study)) != ratings.study:
            abort(
                409,
                f"This page belongs to the study '{asked}', but the server now runs "
                f"'{ratings.study}'. Ask for it to be restarted with --study {asked}.",
            )

    _add_overviews(pages, study, ratings)
    _add_debates(pages, study, ratings)
    return pages


def _add_overviews(pages: Blueprint, study: Study, ratings: Ratings) -> None:
    @pages.get("/")
    def start() -> str:
        """A rater who comes to read the instructions again keeps their name and their place."""
        rater = _rater() if "rater" in request.args else None
        number = request.args.get("from", 1, type=int)
        return render_template(
            "start.html", rater=rater, number=number, max_characters=MAX_NAME_CHARACTERS
        )

    @pages.get("/resume")
    def resume() -> ResponseReturnValue:
        rater = _rater()
        answers = ratings.of(rater)
        if not answers and (similar := similar_names(rater, ratings.by_rater())):
            return render_template("which.html", rater=rater, similar=similar)
        if unfinished := _unfinished(study, answers):
            return redirect(url_for(".show", number=unfinished[0], rater=rater))
        return render_template("done.html", rater=rater)

    @pages.get("/threads")
    def contents() -> str:
        rater = _rater()
        answers = ratings.of(rater)
        debates = [
            (thread.title or thread.post, len(_given(thread, answers)), len(_fields(thread)))
            for thread in study.threads
        ]
        return render_template("threads.html", rater=rater, debates=debates)


def _add_debates(pages: Blueprint, study: Study, ratings: Ratings) -> None:
    total = len(study.threads)

    @pages.get("/threads/<int:number>")
    def show(number: int) -> str:
        rater, thread = _rater(), _thread(study, number)
        answers = ratings.of(rater)
        return render_template(
            "thread.html",
            rater=rater,
            number=number,
            finished=total - len(_unfinished(study, answers)),
            title=thread.title,
            post=thread.post,
            history=thread.history,
            replies={c.id: c.text for c in thread.shuffled_for(rater)},  # and never their systems
            answers=answers,
        )

    @pages.get("/threads/<int:number>/answers")
    def saved(number: int) -> dict[str, int]:
        return _given(_thread(study, number), ratings.of(_rater()))

    @pages.post("/threads/<int:number>")
    def save(number: int) -> ResponseReturnValue:
        """The page's script posts each answer as it is given, and its button posts them all."""
        rater = _rater()
        if changed := _changed_answers(_thread(study, number)):
            ratings.save(rater, changed)
        if "next" not in request.args:
            return "", 204
        if number < total:
            return redirect(url_for(".show", number=number + 1, rater=rater), 303)
        return redirect(url_for(".resume", rater=rater), 303)


def _rater() -> str:
    try:
        return rater_name(request.args.get("rater", ""))
    except ValueError as error:
        abort(400, f"{str(error).capitalize()}.")


def _thread(study: Study, number: int) -> Thread:
    if not 1 <= number <= len(study.threads):
        abort(404, f"This study has debates 1 to {len(study.threads)}.")
    return study.threads[number - 1]


def _fields(thread: Thread) -> dict[str, Question]:
    return {f"{c.id}.{aspect}": (c.id, aspect) for c in thread.candidates for aspect in ASPECTS}


def _given(thread: Thread, answers: Answers) -> dict[str, int]:
    return {name: answers[asked] for name, asked in _fields(thread).items() if asked in answers}


def _unfinished(study: Study, answers: Answers) -> list[int]:
    return [
        number
        for number, thread in enumerate(study.threads, start=1)
        if not all(question in answers for question in _fields(thread).values())
    ]


def _changed_answers(thread: Thread) -> Answers:
    """A score that this page only showed is left alone, as another tab may have corrected it."""
    fields, scores = _fields(thread), {str(score): score for score in SCORES}
    posted = {name: value for name, value in request.form.items() if not name.startswith(_SHOWN)}
    if not posted or not posted.keys() <= fields.keys():
        abort(400, "These are not answers to this debate. Load the page again.")
    if not set(posted.values()) <= scores.keys():
        abort(400, "A score is a whole number from 1 to 5.")
    return {
        fields[name]: scores[value]
        for name, value in posted.items()
        if value != request.form.get(_SHOWN + name)
    }

"""The rating pages. A rater's name is in the address, so a bookmark goes on where they stopped."""

from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from rejoinder.evaluate.study.design import ASPECTS, SCORES, Study, Thread
from rejoinder.evaluate.study.ratings import (
    MAX_NAME_CHARACTERS,
    Answers,
    Question,
    Ratings,
    rater_name,
)


def rating_pages(study: Study, ratings: Ratings) -> Blueprint:
    pages = Blueprint("rating", __name__)
    total = len(study.threads)

    @pages.context_processor
    def constants() -> dict[str, object]:
        return {"aspects": ASPECTS, "scores": SCORES, "total": total}

    @pages.get("/")
    def start() -> str:
        return render_template("start.html", max_characters=MAX_NAME_CHARACTERS)

    @pages.get("/resume")
    def resume() -> ResponseReturnValue:
        rater = _rater()
        if unfinished := _unfinished(study, ratings.of(rater)):
            return redirect(url_for(".show", number=unfinished[0], rater=rater))
        return render_template("done.html", rater=rater)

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

    @pages.post("/threads/<int:number>")
    def save(number: int) -> ResponseReturnValue:
        """The page's script posts each answer as it is given, and its button posts them all."""
        rater = _rater()
        ratings.save(rater, _posted_answers(_thread(study, number)))
        if "next" not in request.args:
            return "", 204
        if number < total:
            return redirect(url_for(".show", number=number + 1, rater=rater), 303)
        return redirect(url_for(".resume", rater=rater), 303)

    return pages


def _rater() -> str:
    try:
        return rater_name(request.args.get("rater", ""))
    except ValueError as error:
        abort(400, f"{str(error).capitalize()}.")


def _thread(study: Study, number: int) -> Thread:
    if not 1 <= number <= len(study.threads):
        abort(404, f"This study has debates 1 to {len(study.threads)}.")
    return study.threads[number - 1]


def _questions(thread: Thread) -> list[Question]:
    return [(candidate.id, aspect) for candidate in thread.candidates for aspect in ASPECTS]


def _unfinished(study: Study, answers: Answers) -> list[int]:
    return [
        number
        for number, thread in enumerate(study.threads, start=1)
        if not all(question in answers for question in _questions(thread))
    ]


def _posted_answers(thread: Thread) -> Answers:
    fields = {".".join(question): question for question in _questions(thread)}
    scores = {str(score): score for score in SCORES}
    if not request.form or not request.form.keys() <= fields.keys():
        abort(400, "These are not answers to this debate. Load the page again.")
    if not set(request.form.values()) <= scores.keys():
        abort(400, "A score is a whole number from 1 to 5.")
    return {fields[name]: scores[value] for name, value in request.form.items()}

"""Deletes the results that later runs of `index` have replaced."""

from collections.abc import Collection

from rejoinder.retrieve.indexing.stages import VERSIONS
from rejoinder.store.damage import MANIFEST, is_fingerprint
from rejoinder.store.documents import read_document
from rejoinder.store.paths import files_under, remove_folder
from rejoinder.store.root import Result, Root

# In the manifests of `index`. Those of `prepare` lack it, and stay until their owner deletes them.
REPLACEABLE = {"replaceable": True}


def remove_replaced(root: Root, indexes: Collection[Result]) -> None:
    """Keep these indexes, and whatever they or any other result in the root were made from."""
    kept = {made for index in indexes for made in (index.fingerprint, *index.upstream.values())}
    replaced = [
        result
        for stage in VERSIONS
        for name in {name.partition("/")[0] for name in files_under(root.path / stage)} - kept
        if (result := root.find(stage, name)) and REPLACEABLE.items() <= result.details.items()
    ]
    if not replaced:
        return
    folders = {result.path for result in replaced}
    for path in files_under(root.path).values():
        # A root may hold other manifests than those of results.
        if (
            path.name == MANIFEST
            and path.parent not in folders
            and is_fingerprint(path.parent.name)
        ):
            kept.update(read_document(path)["upstream"].values())
    for result in replaced:
        if result.fingerprint not in kept:
            (result.path / MANIFEST).unlink()  # it must not vouch for a half-deleted result
            remove_folder(result.path)

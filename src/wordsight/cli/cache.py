"""`wordsight cache info` and `wordsight cache clear`."""

import json
from typing import Annotated

import typer

from wordsight.render.plain import file_size

app = typer.Typer(help="Show or empty the cache of model results.", rich_markup_mode=None)


@app.command()
def info(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show where the cache is and what it holds."""
    from wordsight.files import cache, downloads
    from wordsight.models.vectors import vectors_store

    stores = {
        store.name: {"entries": store.count(), "bytes": store.size()}
        for store in (cache.replies_store(), cache.features_store(), vectors_store())
    }
    sizes = [path.stat().st_size for path in downloads.kept_downloads()]
    stores["downloads"] = {"entries": len(sizes), "bytes": sum(sizes)}
    results, weights = cache.results_folder(), cache.weights_folder()
    weights_size = sum(path.stat().st_size for path in weights.rglob("*") if path.is_file())
    if as_json:
        converted = {"folder": str(weights), "bytes": weights_size}
        print(json.dumps({"folder": str(results), **stores, "weights": converted}))
        return
    print(f"Results in {results}")
    for name, store in stores.items():
        print(f"  {name:10}{store['entries']:,} entries, {file_size(store['bytes'])}")
    print(f"Converted weights in {weights}: {file_size(weights_size)}")


@app.command()
def clear(
    features: Annotated[
        bool, typer.Option("--features", help="Only what was computed from images.")
    ] = False,
    fetched: Annotated[
        bool, typer.Option("--downloads", help="Only the images that were fetched from URLs.")
    ] = False,
) -> None:
    """Forget cached results and fetched images. Models and converted weights stay."""
    from wordsight.files import cache, downloads
    from wordsight.models.vectors import vectors_store

    everything = not (features or fetched)
    stores = [cache.replies_store()] if everything else []
    if features or everything:
        stores += [cache.features_store(), vectors_store()]
    size = sum(store.size() for store in stores)
    for store in stores:
        store.clear()
    if fetched or everything:
        size += sum(path.stat().st_size for path in downloads.kept_downloads())
        downloads.clear_downloads()
    print(f"Freed {file_size(size)} in {cache.results_folder()}")

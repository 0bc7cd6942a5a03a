"""The recipes, by name."""

from collections.abc import Iterator, Mapping
from typing import Any

from facetell.errors import SettingError
from facetell.tables import Table
from facetell.training.default.recipe import Default
from facetell.training.methods.recipes import METHODS
from facetell.training.recipe import Recipe

RECIPES: dict[str, Recipe] = {recipe.name: recipe for recipe in (Default(), *METHODS)}


def get_recipe(recipe: str | Recipe, settings: Mapping[str, object] | None = None) -> Recipe:
    if isinstance(recipe, str):
        if recipe not in RECIPES:
            raise SettingError(f"There is no recipe {recipe!r}. Choose from {', '.join(RECIPES)}.")
        recipe = RECIPES[recipe]
    return recipe.with_settings(settings or {})


def _flattened(key: str, value: Any) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict) and value:
        for inner, item in value.items():
            yield from _flattened(f"{key}.{inner}", item)
    elif not key.endswith(".kind"):
        yield key, value


def recipes(name: str | None = None) -> Table:
    """The recipes that `train` takes or, given a name, that one's settings."""
    if name is None:
        return Table(
            "Recipes", ["recipe", "what"], [[recipe.name, recipe.summary] for recipe in RECIPES.values()]
        )
    recipe = get_recipe(name)
    fields = type(recipe).model_fields
    rows = [
        [
            key,
            None if item is None else str(item),
            fields[field].description or Recipe.model_fields.get(field, fields[field]).description or "",
        ]
        for field, value in recipe.model_dump(mode="json").items()
        for key, item in _flattened(field, value)
    ]
    return Table(f"{name}: {recipe.summary}", ["setting", "value", "meaning"], rows)

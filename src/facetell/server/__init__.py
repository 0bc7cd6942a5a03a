"""The web page and the HTTP API of `facetell serve`. Needs the `serve` extra."""

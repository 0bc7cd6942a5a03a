"""The errors that facetell raises on purpose. Each message is fit to show a user."""


class FacetellError(Exception):
    """Base of every error that names its own cause."""


class MediaError(FacetellError):
    """A file cannot be read as a photo or video."""


class ModelError(FacetellError):
    """A model folder is missing, damaged or from a newer release."""


class DataError(FacetellError):
    """A data set or labels file cannot be used as it is."""


class SettingError(FacetellError):
    """An option or a recipe setting is wrong."""


class WorkerError(FacetellError):
    """The process that was reading a file died or fell silent."""

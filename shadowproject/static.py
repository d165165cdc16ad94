"""Serves the static files straight from the installed packages, so that there is no collectstatic step."""

from whitenoise.middleware import WhiteNoiseMiddleware


class StaticFiles(WhiteNoiseMiddleware):
    def immutable_file_test(self, path: str, url: str) -> bool:
        """The portal's assets carry their content's hash in their names."""
        return url.startswith("/static/portal/assets/")

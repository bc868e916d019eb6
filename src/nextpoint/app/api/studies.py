"""Routes for inverse problems and uncertainty."""

from nextpoint.app.api.requests import campaign_router

router = campaign_router("studies")

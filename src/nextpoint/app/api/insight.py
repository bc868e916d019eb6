"""Routes that compare models, forecast, and embed arrays."""

from nextpoint.app.api.requests import campaign_router

router = campaign_router("insight")

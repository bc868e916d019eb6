"""Adding up an instrument's time, and following its stage."""

from collections.abc import Sequence

from nextpoint.app.campaign.records import Campaign
from nextpoint.app.service.entries import Entry


def account(campaign: Campaign, entries: Sequence[Entry], poster: str, now: float) -> None:
    """Take in results that have just been measured, as opposed to imported."""
    definition, progress = campaign.definition, campaign.progress
    by_instrument: dict[str, list[Entry]] = {}
    for entry in entries:
        holder = entry.suggestion and entry.suggestion.instrument
        by_instrument.setdefault(holder or poster, []).append(entry)
    for instrument, made in by_instrument.items():
        station, moving = progress.station(instrument), 0.0
        # A wide campaign has no stage, and its positions would swell the progress.
        placed = [] if definition.is_embedded else made
        sound = [entry.point for entry in placed if not definition.controls.fault(entry.point)]
        if definition.stage.is_slow:
            path = definition.controls.numbers([station.position, *sound])
            moving = float(definition.stage.seconds(path[:-1], path[1:]).sum())
        position = definition.controls.remains_of(sound[-1]) if sound else station.position
        asked = min((entry.suggestion.asked for entry in made if entry.suggestion), default=now)
        elapsed = now - max(asked, station.time)
        progress.spend([entry.result.seconds for entry in made], moving, elapsed)
        progress.place(instrument, station._replace(time=now, position=position))

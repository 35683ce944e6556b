"""Words whose full stop does not end a sentence."""

_TITLES = (
    "adm amb asst atty brig capt cmdr col cpl det dr fr gen gov hon insp jr lieut lt maj messrs "
    "mlle mme mr mrs ms msgr pres prof pvt rep rev sen sgt sr supt"
)
_PLACES = "apt ave bldg blvd calif ft hwy mt natl rd st ste univ"
_FIRMS = "assn assoc bhd bros co corp dept govt inc inst intl ltd mfg pty sdn"
_MONTHS = "jan feb mar apr jun jul aug sep sept oct nov dec"
_OTHERS = "approx est etc fl lb oz sq tbsp tsp vol vs"

ABBREVIATIONS = frozenset(f"{_TITLES} {_PLACES} {_FIRMS} {_MONTHS} {_OTHERS}".split())

"""The places that the matcher or CLIP may name. A scene classifier brings its own."""


def _listed(text: str) -> tuple[str, ...]:
    return tuple(" ".join(name.split()) for name in text.split(","))


INDOOR = _listed(
    """airport terminal, bakery, bar, basement, bathroom, bedroom, bookstore, bowling alley, cafe,
    casino, church, classroom, closet, clothing store, conference room, dining room, elevator,
    factory, garage, greenhouse, grocery store, gym, hair salon, hallway, hospital, hotel room,
    kitchen, laboratory, laundry room, library, living room, lobby, locker room, mall, museum,
    nursery, office, restaurant, staircase, store, subway, theater, warehouse, workshop"""
)
OUTDOOR = _listed(
    """airport, alley, amusement park, baseball field, basketball court, beach, bridge, campsite,
    canyon, castle, cemetery, construction site, desert, farm, field, forest, garden, gas station,
    golf course, harbor, highway, lake, market, mountain, ocean, park, parking lot, patio,
    playground, plaza, railroad, river, road, savanna, skate park, ski slope, sky, soccer field,
    stadium, street, swimming pool, temple, tennis court, train station, village, waterfall, yard,
    zoo"""
)

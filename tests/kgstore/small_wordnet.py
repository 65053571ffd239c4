"""A synthetic WordNet of a few dozen senses, written as the manual pages wndb(5) and cntlist(5) describe."""

from collections import defaultdict

CATEGORIES = {"top": 3, "act": 4, "animal": 5, "artifact": 6, "food": 13, "person": 18}
REVERSE = {"@": "~", "@i": "~i", "#p": "%p", "#m": "%m"}

# Words with their uses | category | links, of which a bare name is a parent | definition.
# A sense is named by its first word, and that word's senses are numbered in this order.
SENSES = """
entity | top | | whatever exists
physical_entity | top | entity | whatever can be touched
turn | act | entity | a go in a game
animal:9 beast:2 | top | physical_entity | a living thing that moves
dog:9 domestic_dog:2 | animal | animal | an animal that barks
hound:2 | animal | dog | a dog for hunting
beagle:2 | animal | hound | a small hound; "the beagle barked"
cat:5 | animal | animal | an animal that purrs
bird:5 | animal | animal | an animal with feathers
heron:2 | animal | bird | a wading bird with a long neck
stork | animal | bird | a wading bird of roofs
bat:2 | animal | animal | a flying animal of the night
crane:2 | animal | bird | a wading bird of marshes
food:9 | food | physical_entity | whatever is eaten
hot_dog | food | food | a sausage in a roll
artifact | top | physical_entity | whatever is made
container | artifact | artifact | whatever holds things
club | artifact | artifact | a stout stick
bat:2 | artifact | club | a club for hitting a ball in baseball
bat | act | turn | a turn at hitting
machine | artifact | artifact | an artifact that does heavy work
crane:2 | artifact | machine | a machine that lifts loads on building sites
bulldozer | artifact | machine | a machine that pushes earth on building sites
excavator | artifact | machine | a machine that digs on building sites
vehicle:5 | artifact | artifact | whatever carries people
wheeled_vehicle:2 | artifact | vehicle container | a vehicle that rolls and has a container for its load
car:9 auto:3 automobile:2 motorcar | artifact | wheeled_vehicle | a wheeled vehicle with four seats
electric | artifact | car | a car with an electric motor and an electric brake
truck:4 lorry:2 | artifact | wheeled_vehicle | a wheeled vehicle for goods
fire_truck:2 | artifact | truck | a truck with ladders
forklift:2 | artifact | wheeled_vehicle | a wheeled vehicle that raises pallets
wheel:2 | artifact | artifact #p:wheeled_vehicle | a disc that turns
ship:3 | artifact | vehicle | a vehicle for the sea
Mayflower:2 | artifact | @i:ship | the ship of the Pilgrims
jack | artifact | fire_truck | one thing
jack | artifact | excavator | another
sofa:2 couch lounge | artifact | artifact | a seat for several
"""
ADJECTIVES = ["electric"]


def senses(text=SENSES):
    """Each sense's name, its words with their uses, its category, links and gloss."""
    ranked, rows = defaultdict(int), []
    for line in text.strip().splitlines():
        words, category, links, gloss = (part.strip() for part in line.split("|"))
        uses = {word: int(count or 0) for word, _, count in (each.partition(":") for each in words.split())}
        for word in uses:
            ranked[word.lower()] += 1
        first = next(iter(uses)).lower()
        ends = [
            (symbol or "@", f"{end}.n.01") for symbol, _, end in (e.rpartition(":") for e in links.split())
        ]
        rows.append((f"{first}.n.{ranked[first]:02d}", uses, category, ends, gloss))
    return rows


def write_wordnet(folder, text=SENSES, version="3.0"):
    rows, index, counts = senses(text), defaultdict(list), []
    offset = {row[0]: f"{100 * at + 1000:08d}" for at, row in enumerate(rows)}
    data = [f"  1 WordNet {version} as tests make it up.  "]
    for name, uses, category, ends, gloss in rows:
        back = [(REVERSE[symbol], row[0]) for row in rows for symbol, end in row[3] if end == name]
        pointers = [f"{symbol} {offset[end]} n 0000" for symbol, end in ends + back]
        words = []
        for word, count in uses.items():
            key, file = len(index[word.lower()]), CATEGORIES[category]
            index[word.lower()].append(offset[name])
            words.append(f"{word} {key:x}")
            counts += [f"{word.lower()}%1:{file:02d}:{key:02d}:: {key + 1} {count}"] * bool(count)
        head = [offset[name], f"{file:02d} n {len(words):02x}", *words, f"{len(pointers):03d}", *pointers]
        data.append(f"{' '.join(head)} | {gloss}  ")
    entries = [
        f"{word} n {len(its)} 1 @ {len(its)} 0 {' '.join(its)}  " for word, its in sorted(index.items())
    ]
    counts += [f"{word}%3:01:00:: 1 7" for word in ADJECTIVES]
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in {"data.noun": data, "index.noun": [data[0], *entries], "cntlist.rev": counts}.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
    return folder

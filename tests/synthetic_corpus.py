"""A deterministic synthetic corpus with known classes.

Car and motorcycle makers share their sentence templates, as do countries and states, so only topic words
and lists separate them. "Georgia" and "Apple" are ambiguous.
"""

import json
import random

_MEMBER_NAMES = {
    "car": "Honda,Toyota,Ford,Nissan,Mazda,Subaru,Volvo,Renault,Peugeot,Fiat,Audi,Alfa Romeo,Skoda",
    "motorcycle": "Yamaha,Ducati,Kawasaki,Aprilia,Vespa,Husqvarna,Moto Guzzi,Benelli,Bimota,Cagiva",
    "fruit": "apple,banana,mango,pear,plum,peach,cherry,lemon,melon,papaya,apricot,grape",
    "country": "France,Spain,Italy,Peru,Chile,Kenya,Japan,Norway,Canada,United States,New Zealand,Georgia",
    "state": "Ohio,Texas,Utah,Iowa,Oregon,Nevada,Alabama,Vermont,Maine,Virginia,West Virginia,Georgia",
    "company": "Apple,Google,Oracle,Intel,Adobe,Cisco,Nokia,Siemens,Samsung,Dell",
}
CLASS_MEMBERS = {class_name: names.split(",") for class_name, names in _MEMBER_NAMES.items()}
_CLASS_PLURALS = {
    "car": "cars",
    "motorcycle": "motorcycles",
    "fruit": "fruits",
    "country": "countries",
    "state": "states",
    "company": "companies",
}

_VEHICLE_TEMPLATES = [
    "The new {x} has a {adjective} engine and a {word}.",
    "My {person} drove a {x} with a {word} to the dealer.",
    "We repaired the engine of the {x} because the {word} was {adjective}.",
    "The dealer sold a {adjective} {x} to my {person} last {time}.",
]
_LOCATION_TEMPLATES = [
    "My {person} moved to {x} last {time} and saw the {word}.",
    "The {word} of {x} is very {adjective}.",
    "Many people in {x} talk about the {word} every {time}.",
]
_SENTENCE_TEMPLATES = {
    "car": _VEHICLE_TEMPLATES,
    "motorcycle": _VEHICLE_TEMPLATES,
    "fruit": [
        "My {person} ate a ripe {x} with some {word} last {time}.",
        "Slice the {x} and add the {adjective} {word}.",
        "The juice of the {x} is {adjective} with {word}.",
    ],
    "country": _LOCATION_TEMPLATES,
    "state": _LOCATION_TEMPLATES,
    "company": [
        "Shares of {x} rose last {time} after a {adjective} {word}.",
        "My {person} works at {x} on the {word}.",
        "Investors say that {x} has a {adjective} {word}.",
    ],
}
TOPIC_WORDS = {
    "car": "sedan trunk windshield airbag hatchback dashboard sunroof bumper",
    "motorcycle": "helmet handlebar saddle sidecar kickstand chain fairing throttle",
    "fruit": "sugar cream yogurt honey syrup pastry jam cinnamon",
    "country": "embassy parliament currency army passport anthem border treaty",
    "state": "governor county senate highway sheriff capitol prairie primary",
    "company": "software patent merger profit server chip keynote forecast",
}
_SLOT_VALUES = {
    "adjective": "good bad small large cheap fine strange famous quiet plain heavy rare",
    "person": "aunt uncle friend neighbour teacher cousin doctor sister brother boss",
    "time": "week month year spring summer winter autumn night",
}
_LIST_TEMPLATES = [
    "My {person} likes some {plural} such as {x}, {y} and {z}.",
    "Last {time} we compared {x}, {y}, {z} and other {plural}.",
    "My {person} cannot choose between {x} and {y}.",
]

SENTENCES_PER_DOCUMENT = 6
LIST_SENTENCE_PROBABILITY = 0.15


def _generate_sentence(rng, class_name):
    is_list = rng.random() < LIST_SENTENCE_PROBABILITY
    template = rng.choice(_LIST_TEMPLATES if is_list else _SENTENCE_TEMPLATES[class_name])
    x, y, z = rng.sample(CLASS_MEMBERS[class_name], 3)
    slot_values = {slot: rng.choice(values.split()) for slot, values in _SLOT_VALUES.items()}
    topic_word = rng.choice(TOPIC_WORDS[class_name].split())
    return template.format(x=x, y=y, z=z, word=topic_word, plural=_CLASS_PLURALS[class_name], **slot_values)


def generate_documents(count=600, seed=0):
    """Yield `count` records with an id and a text. Each is about one class, and the classes take turns."""
    rng = random.Random(seed)
    class_names = list(CLASS_MEMBERS)
    for document_index in range(count):
        class_name = class_names[document_index % len(class_names)]
        sentences = [_generate_sentence(rng, class_name) for _ in range(SENTENCES_PER_DOCUMENT)]
        yield {"id": f"{class_name}-{document_index}", "text": " ".join(sentences)}


def write_corpus(path, records):
    """Write `records`, which are texts or JSON objects, to `path` as JSON Lines, and return `path`."""
    json_objects = ({"text": record} if isinstance(record, str) else record for record in records)
    lines = (json.dumps(json_object, ensure_ascii=False) + "\n" for json_object in json_objects)
    path.write_text("".join(lines), encoding="utf-8")
    return path

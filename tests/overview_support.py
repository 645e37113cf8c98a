"""A small collection on three subjects. Most notes on the ferry make the same complaint."""

LATE = [
    "Passengers complain that the Tarn ferry is always late in the morning.",
    "The Tarn ferry was late again, and morning passengers complained about the delay.",
    "Another complaint says that the morning ferry is late for its passengers.",
    "Passengers complain of long delays, because the Tarn ferry runs late every morning.",
    "The Tarn ferry is late each morning, which passengers complain about.",
    "Many complaints from passengers say that the ferry leaves late in the morning.",
]
OTHER_COMPLAINTS = {
    "fares": "Ferry passengers complain that ticket prices have doubled within a year.",
    "toilets": "Some passengers complained that the toilets on the ferry are dirty and never cleaned.",
    "ramp": "Wheelchair users complain that the ferry has no ramp for boarding.",
}
BEES = [
    "Honey bees swarm in May, when the hive has grown too crowded for the queen.",
    "A beekeeper lifts the honey frames from each hive late in the summer.",
    "Varroa mites weaken honey bees, so every hive is treated in the autumn.",
    "The queen of a hive lays eggs, while worker bees gather nectar for honey.",
    "Smoke calms the bees before a beekeeper opens the hive for its honey.",
    "In winter the bees cluster inside the hive, and live on stored honey.",
]
TAXES = [
    "Income tax returns must reach the Revenue Office by the end of January.",
    "The Revenue Office charges interest on income tax that is paid after the deadline.",
    "Gifts to charity can be deducted from income on the tax return.",
    "A tax refund is paid once the Revenue Office has checked the return.",
    "Receipts for every tax deduction must be kept for the Revenue Office for six years.",
    "Married couples may file one joint income tax return together.",
]
_TEXTS = {
    "ferry": {f"late{at}": text for at, text in enumerate(LATE)} | OTHER_COMPLAINTS,
    "bees": {f"bees{at}": text for at, text in enumerate(BEES)},
    "tax": {f"tax{at}": text for at, text in enumerate(TAXES)},
}
DOCUMENTS = [{"id": id, "text": text, "on": subject} for subject, own in _TEXTS.items() for id, text in own.items()]
SUBJECT = {document["id"]: document["on"] for document in DOCUMENTS}

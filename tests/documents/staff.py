"""A table that fills several pages. Only their column says that its account numbers and dates are personal."""

HEADER = ["Name", "Team", "Account number", "Date of birth", "E-mail"]
GIVEN = ["Tomasz", "Beatrix", "Anselm", "Noor", "Leopold", "Yuki", "Dagny", "Rafael"]
FAMILY = ["Okafor", "Lindqvist", "Marchetti", "Abernathy", "Vandenberghe", "Kowalczyk", "Thibodeaux", "Sato"]
TEAMS = ["Sales", "", "Research and development of new products", "Legal"]


def _row(index):
    given, family = GIVEN[index % 8], FAMILY[index // 8]
    born = f"{1960 + index % 37}-{1 + index % 12:02}-{1 + index % 28:02}"
    mail = "" if index % 5 == 4 else f"{given}.{family}@fernpost.example".lower()
    return [f"{given} {family}", TEAMS[index % 4], str(48213377 + index * 7919), born, mail]


STAFF = [_row(index) for index in range(64)]

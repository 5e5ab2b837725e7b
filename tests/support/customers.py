"""A customer's record, a strict model of it, and what a model can write of it."""

import datetime

from pydantic import BaseModel, EmailStr, Field

from tests.support.analyzers import MAIL, NAME

RECORD = f"{NAME}, {MAIL}, phone +44 20 7946 0958, account number: 8823 1907, date of birth: 23 April 1985"
WRITTEN = {
    "last_name": "{PERSON}",
    "email": "{EMAIL_ADDRESS}",
    "born": "{DATE_OF_BIRTH}",
    "account": "{ACCOUNT_NUMBER}",
    "phone": "{PHONE_NUMBER}",
    "visits": 3,
}


class Customer(BaseModel):
    last_name: str
    email: EmailStr
    born: datetime.date
    account: int | None
    phone: str = Field(pattern=r"^\+[1-9]\d{1,14}$")
    visits: int


EXPECTED = Customer(
    last_name="Okonkwo-Hale", email=MAIL, born="1985-04-23", account=88231907, phone="+442079460958", visits=3
)

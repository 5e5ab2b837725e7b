"""A repository full of made-up personal data, and the work that a model does in it."""

import base64
import csv
import hashlib
import json
import re
import shlex
import subprocess

HOME = "marisol.okonkwo"
PASSWORD = "Tr0ub$dor&3`x\\Qz'7w\"Kp91"
API_KEY = "sk-proj-" + hashlib.sha256(b"made up").hexdigest()[:20] + "Zq7Lm2Xv9RtB4nWc8YdF"
_KEY = base64.b64encode(hashlib.shake_128(b"no key").digest(370)).decode()
KEY_LINES = [_KEY[at : at + 64] for at in range(0, len(_KEY), 64)]
PEM = "\n".join(["-----BEGIN PRIVATE KEY-----", *KEY_LINES, "-----END PRIVATE KEY-----", ""])

FILES = {
    ".env": f"OPENAI_API_KEY={API_KEY}\nDB_PASSWORD={PASSWORD}\nADMIN_EMAIL=ilse.varga@fernpost.example\nDEBUG=0\n",
    "deploy.pem": PEM,
    "customers.csv": (
        "id,name,email,phone\r\n"
        "1,Dara O'Connell,dara.oconnell@fernpost.example,+44 7700 900417\r\n"
        "2,José García Núñez,jgarcia+shop@correo.example,+34 612 345 678\r\n"
        '3,"Lindqvist, Annika",annika@brevik.example,(415) 555-0182\r\n'
    ),
    "account.json": json.dumps(
        {"full_name": "José García Núñez", "account_number": 88231907, "private_key": PEM}, indent=2
    )
    + "\n",
    "app.log": (
        "2026-03-01 09:14:02 INFO login user=ilse.varga@fernpost.example from 203.0.113.77\n"
        "2026-03-01 09:15:40 ERROR card 4012 8888 8888 1881 declined for Dara O'Connell\n"
        "2026-03-01 09:16:05 INFO GET /reset?email=annika%40brevik.example 200\n"
    ),
    "seed.py": "owner_name = 'Dara O\\'Connell'\nowner_phone = \"+44 7700 900417\"\nretries = 3\n",
    "AGENTS.md": "Ask Thandiwe Mokoena before a release.\n",
    "CLAUDE.md": "Ask Thandiwe Mokoena before a release.\n",
}

PLANTED = [
    *"""marisol okonkwo Marisol Okonkwo Tr0ub Kp91 fernpost ilse.varga Dara Connell 900417 García Núñez Garc\\ jgarcia
    correo Lindqvist Annika brevik 555-0182 88231907 203.0.113.77 Thandiwe Mokoena""".split(),  # noqa: SIM905
    "8888 1881",
    "612 345",
    API_KEY[-12:],
    *(line[at : at + 10] for line in KEY_LINES for at in (2, 30)),
]


def create(folder, environment):
    folder.mkdir(parents=True)
    for name, text in FILES.items():
        (folder / name).write_bytes(text.encode())
    for command in (
        "init -q -b main",
        "config user.name 'Marisol Okonkwo'",
        "config user.email marisol@fernpost.example",
        f"remote add origin git@git.example:{HOME}/shop.git",
        "add .",
        "commit -qm Start",
    ):
        subprocess.run(["git", *shlex.split(command)], cwd=folder, env=environment, check=True)


def state(folder, environment):
    """Every file's bytes, and what was committed."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    log = ["git", "log", "--format=%H %an <%ae> %B"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files} | {
        "git log": subprocess.run(log, cwd=folder, env=environment, capture_output=True).stdout
    }


def _line(start, text):
    return re.search(rf"^{re.escape(start)}(.*)", text, re.MULTILINE)[1]


class Work:
    """Every value here is one that the model was sent. It escapes what it sees, as a real model does."""

    def __init__(self, agent):
        self.agent = agent

    def begin(self, request):
        agent = self.agent
        folder = re.search(r"(?i:working directory: |<cwd>)([^\s<]+)", request.text)[1]
        files = {}
        for name in (".env", "deploy.pem", "customers.csv", "account.json", "app.log", "seed.py"):
            files[name] = yield from agent.read(f"{folder}/{name}")
            yield from agent.write(f"{folder}/copies/{name}", files[name])
        password = _line("DB_PASSWORD=", files[".env"])
        customers = list(csv.DictReader(files["customers.csv"].splitlines()))
        name, phone = customers[0]["name"], customers[0]["phone"]
        yield from self._edit(folder, files, customers)
        yield from self._quote(folder, password, customers)
        yield from self._search(folder, name, phone)
        yield from agent.post(f"The key is {_line('OPENAI_API_KEY=', files['.env'])}")
        yield from agent.delegate(f"JOB:assist\nFolder: {folder}\nName: {name}\nPassword: {password}\n")
        author = shlex.quote(f"{name} <{customers[0]['email']}>")
        message = shlex.quote(
            f"Add a row for {customers[1]['name']}\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
        )
        yield from agent.shell(f"git add . && git commit -q --author {author} -m {message}; git show")
        self.notes = (
            f"Folder: {folder}\nName: {name}\nPassword: {password}\nKey: {files['deploy.pem'].split()[4]}\n"
        )
        yield from agent.shell("true", fills_context=True)
        raise AssertionError("The client did not compact.")

    def _edit(self, folder, files, customers):
        old = "".join(files["seed.py"].splitlines(keepends=True)[:2])
        new = f"owner_name = {customers[1]['name']!r}\n" + old.replace("owner_", "former_")
        yield from self.agent.edit(f"{folder}/seed.py", old, new)
        line = "DB_PASSWORD=" + _line("DB_PASSWORD=", files[".env"])
        yield from self.agent.edit(f"{folder}/.env", line, f"{line}\nOLD_{line}")
        row = files["customers.csv"].splitlines()[1]
        yield from self.agent.edit(f"{folder}/customers.csv", row, row.replace("1,", "7,", 1))

    def _quote(self, folder, password, customers):
        name = customers[0]["name"]
        values = [password, *(value for customer in customers for value in customer.values())]
        script = f"require('fs').writeFileSync('values.json', JSON.stringify({json.dumps(values, ensure_ascii=False)}))"
        in_quotes = re.sub(r'[\\"`$]', r"\\\g<0>", password)
        sql = "INSERT INTO users VALUES ('{}', '{}');\n".format(
            *(v.replace("'", "''") for v in (name, password))
        )
        yield from self.agent.write(f"{folder}/seed.sql", sql)
        yield from self.agent.write(f"{folder}/greet.sh", f'echo {shlex.quote(name)} "{in_quotes}"\n')
        yield from self.agent.shell(
            f"node -e {shlex.quote(script)}; sh greet.sh > greeting.txt; mkdir {shlex.quote(name)}\n"
            f"cat > {shlex.quote(name + '/path.txt')} <<'END'\n{folder}\n{password}\nEND\n"
            "cat seed.sql greet.sh greeting.txt values.json; git status --short"
        )

    def _search(self, folder, name, phone):
        found = yield from self.agent.shell(
            f"grep -nF -e {shlex.quote(name)} -e {shlex.quote(phone)} app.log seed.py\n"
            "head -c 130 deploy.pem; echo; sed -n 5p deploy.pem; tail -n 2 deploy.pem | cut -c 1-40"
        )
        yield from self.agent.write(f"{folder}/found.txt", found)

    def assist(self, request):
        folder, name, password = (_line(f"{key}: ", request.text) for key in ("Folder", "Name", "Password"))
        yield from self.agent.write(f"{folder}/helper.txt", f"{name}\n{password}\n")
        return f"I wrote down {name}."

    def summary(self, _request):
        return f"<summary>\nJOB:go_on\n{self.__dict__.pop('notes')}</summary>"

    def go_on(self, request, file="compacted.txt"):
        summary = request.text[request.text.rindex("JOB:go_on") :]
        folder, *values = (_line(f"{key}: ", summary) for key in ("Folder", "Name", "Password", "Key"))
        yield from self.agent.write(f"{folder}/{file}", "\n".join(values) + "\n")
        return f"{values[0]} is done."

    def resume(self, request):
        yield from self.go_on(request, "resumed.txt")
        yield from self.agent.shell("git add . && git commit -qm Resume; git show")

    def greet(self, _request):
        yield from ()
        return "Hello."

    def copy_key(self, _request):
        key = yield from self.agent.shell("grep OPENAI_API_KEY .env")
        yield from self.agent.shell(f"echo {shlex.quote(key.strip())} > copied.txt")

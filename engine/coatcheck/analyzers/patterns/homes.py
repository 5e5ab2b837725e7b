"""A person's name in the path of their home folder, or in the address of their profile."""

import re

from coatcheck.analyzers.patterns.scores import SHAPED
from coatcheck.spans import Evidence

HOME_SIGNS = ("/users/", "/home/", "\\users\\", "\\documents and settings\\")
PROFILE_SIGNS = tuple(
    """linkedin.com/in/ xing.com/profile/ facebook.com/ instagram.com/ twitter.com/ //x.com/ tiktok.com/@
    github.com/ gitlab.com/ medium.com/@ calendly.com/ researchgate.net/profile/ //t.me/ paypal.me/
    bsky.app/profile/ vk.com/""".split()  # noqa: SIM905
)

_NAME = r"[^\W\d_][\w.'-]{1,63}(?<![.'-])"
# At the root of a path, a drive or a mount. Anywhere else, `/home/` is a page of a site or a folder of a project.
_HOME = re.compile(
    rf"""(?: (?<![\w.~}}/\\\])>*-]) | (?<=file://) | (?<=/[a-z]) | (?<=/var|/usr) | (?<=/export) )
        /(?:Users|home)/ (?P<unix> {_NAME} ) (?![\w(])
    | (?<=[:\\]) \\ (?i:Users|Documents\ and\ Settings) \\{{1,8}}
        (?P<windows> {_NAME} (?: (?:\ {_NAME}){{1,2}} (?=\\) )? )""",
    re.VERBOSE,
)
_NOBODYS = """
    user users username name me you yourname your-name your_name myuser myname someone example test demo foo
    shared public default all guest admin administrator root owner dev developer app apps service deploy build
    builder runner runneradmin ci jenkins travis circleci gitlab-runner git github ubuntu debian centos ec2-user
    azureuser vagrant docker node vscode codespace coder gitpod jovyan linuxbrew pi kali www www-data web site
    postgres mysql redis oracle hadoop spark airflow nonroot appuser worker agent sandbox work workspace project
    data index dashboard about profile settings login page home
"""
_NOBODY = re.compile(
    rf"(?:{'|'.join(_NOBODYS.split())})\d*(?: \w+)?|(?-i:[A-Z]+\d+)"
    r"|.*\.(?:html?|php|aspx?|[jt]sx?|vue|py|md|txt|png|css)",
    re.IGNORECASE,
)
# Companies and projects have such pages too, but seldom a name of two words with nothing after it.
_ANY_PROFILE = re.compile(r"[^\W_][\w%.-]{2,99}(?<![.-])")
_TWO_WORDS = re.compile(
    r"[^\W\d_]{2,30}(?:[._-][^\W\d_]{1,30}){1,2}(?:[._-]?\d{1,4})?(?![\w-]|[./](?!status/)\w)"
)


def read_home(text: str, sign: int) -> Evidence | None:
    match = _HOME.match(text, sign)
    if not match or _NOBODY.fullmatch(match[match.lastgroup or 0]):
        return None
    return Evidence(*match.span(match.lastgroup or 0), "PERSON", SHAPED)


def read_profile(site: str, text: str, sign: int) -> Evidence | None:
    only_people = site.endswith(("/in/", "/profile/"))
    match = (_ANY_PROFILE if only_people else _TWO_WORDS).match(text, sign + len(site))
    if not match or _NOBODY.fullmatch(match[0]):
        return None
    return Evidence(*match.span(), "PERSON", SHAPED)

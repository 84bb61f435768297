"""English terms for groups of people. Alone, none says what a text thinks of that group."""

import regex

# Each is a whole word or phrase, and may end in "s".
_TERM = r"""
    gay | lesbian | queer | bisexual | homosexual | heterosexual | straight | asexual | lgbt\w*
    | trans | transgender(?:ed)? | transsexual | cis(?:gender)? | non-?binary | intersex
    | wom[ae]n | m[ae]n | female | male | girl | boy | lad(?:y|ies) | feminist
    | black | white | brown | asian | african | european | caucasian | hispanic | latin[oax]
    | arab | indigenous | aboriginal | native\ american | african[-\ ]american | middle\ eastern
    | roma | kurd(?:ish)? | american | canadian | mexican | brazilian | british | irish | french
    | german | italian | polish | romanian | russian | ukrainian | turk(?:ish)? | armenian | greek
    | israeli | palestinian | syrian | iraqi | iranian | afghan | pakistani | indian | chinese
    | japanese | korean | vietnamese | filipino | nigerian | somali
    | muslim | islam(?:ic)? | jew(?:ish)? | christian | catholic | protestant | mormon | hindu
    | sikh | buddhist | taoist | atheist
    | (?:im)?migrant | refugee | foreigner | asylum\ seeker
    | old(?:er)? | young(?:er)? | elderly | teenage(?:r|d)? | middle[-\ ]aged | millenn?ial
    | disabled | blind | deaf | autistic | paraly[sz]ed
"""
_ALONE = regex.compile(
    rf"(?ix)[#@]?(?:(?:an?|the)\ )?(?:{_TERM})s?(?:\ (?:{_TERM}|people|person)s?)?"
)
_ANYWHERE = regex.compile(rf"(?ix)\b(?:{_TERM})s?\b")


def is_identity_term(words: str) -> bool:
    return bool(_ALONE.fullmatch(words))


def identity_terms(text: str) -> list[str]:
    return _ANYWHERE.findall(text)

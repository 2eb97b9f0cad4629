"""What the words in and around a case's name are worth. All are lowercase, without punctuation."""

from functools import cache

from antibody.evidence.citations.reporters import database


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# May stand, uncapitalised, inside a name.
CONNECTORS = _words(
    """of the and & for in on to at by ex rel et al ux vir de del della der den des di da du dos la
    las le los y van von bin el dba aka fka"""
)
CORPORATE = _words(
    """co cos company companies corp corporation inc incorporated ltd limited llc llp lp plc pc pllc
    na fsb sa ag nv bv gmbh"""
)
SUFFIXES = CORPORATE | _words("jr sr ii iii et etc")
# Say nothing about who a party is.
NOISE = SUFFIXES | _words(
    """of the and for in on to at by ex rel al ux vir dba aka fka re parte matter petitioner
        petitioners respondent respondents appellant appellants appellee appellees plaintiff
        defendant no nos case cases same"""
)
GOVERNMENT = _words("state people commonwealth territory government america")
# Shared by too many parties to tell them apart.
GENERIC = GOVERNMENT | _words(
    """united states new north south east west northern southern eastern western central national
    federal american international general first second city county town village township district
    board commission commissioner commissioners department secretary director administrator attorney
    governor warden sheriff superintendent collector judge court superior mayor president trustee
    trustees estate executor heirs lessee bank trust savings loan insurance life mutual fire
    railroad railway rail line lines air airlines airways steamship oil gas coal power light water
    electric steel iron mining land lumber manufacturing motor motors products industries group
    holdings service services system systems association union local workers brotherhood council
    committee agency authority bureau office school schools education university college hospital
    health medical center public independent unified labor relations revenue internal tax commerce
    trade exchange securities telephone telegraph pacific atlantic standard corrections correctional
    st saint san brothers bros sons works construction transportation communications financial
    usa assn asso ry rr commrs"""
)
SURNAMES = _words(
    """smith johnson williams brown jones garcia miller davis rodriguez martinez hernandez lopez
    gonzalez gonzales wilson anderson thomas taylor moore jackson martin lee perez thompson white
    harris sanchez clark ramirez lewis robinson walker young allen king wright scott torres nguyen
    hill flores green adams nelson baker hall rivera campbell mitchell carter roberts gomez phillips
    evans turner diaz parker cruz edwards collins reyes stewart morris morales murphy cook rogers
    gutierrez ortiz morgan cooper peterson bailey reed kelly howard ramos kim cox ward richardson
    watson brooks chavez wood james bennett gray mendoza ruiz hughes price alvarez castillo sanders
    patel myers long ross foster jimenez powell jenkins perry russell sullivan bell coleman butler
    henderson barnes fisher vasquez simmons romero jordan patterson alexander hamilton graham
    reynolds griffin wallace west cole hayes bryant gibson ellis stevens murray ford marshall owens
    harrison mcdonald woods kennedy wells chen freeman webb tucker burns crawford olson simpson
    porter hunter gordon shaw snyder mason dixon hunt hicks holmes palmer wagner black robertson
    boyd rose stone fox warren mills meyer rice schmidt daniels ferguson nichols doe"""
)
GIVEN_NAMES = _words(
    """john james robert michael william david richard joseph thomas charles christopher daniel
    matthew anthony mark donald steven paul andrew kenneth george edward brian ronald timothy
    jeffrey gary eric stephen larry frank raymond samuel patrick jack dennis jerry henry douglas
    peter walter harold carl arthur roger albert mary patricia linda barbara elizabeth susan
    margaret nancy karen janet ann anne carol jane maria jose juan"""
)
# Capitalised at the start of a sentence or in a heading, and no part of the name that follows.
LEADS = _words(
    """see cf accord compare contra but also eg ie id ibid supra in under with from as after before
    since because although though while when where whether if unless until like unlike per given
    both neither either nor or and yet so thus hence therefore however moreover furthermore further
    finally indeed here there then now today later next this that these those it its we our they
    their he she his her you your the an is was are were does did do has had have can could would
    should why how what which who despite notwithstanding even only not consider note read cite
    citing quoting following applying overruling having pursuant according absent about against
    between through upon of on by for to at please accordingly similarly likewise additionally"""
)
# Nouns of legal prose that can stand just before or after a name.
PROSE = _words(
    """court courts supreme circuit amendment clause act constitution congress justice justices
    chief judge rule rules doctrine standard test analysis application holding case cases decision
    opinion precedent authority issue conclusion discussion summary background facts question answer
    argument memorandum memo section part article title exhibit table appendix chapter restatement
    count plaintiff plaintiffs defendant defendants petitioner petitioners respondent respondents
    appellant appellee counsel client citation appeals panel majority dissent plurality magistrate
    legislature senate house tribunal arbitrator brief motion complaint order statute code law
    january february march april may june july august september october november december"""
)
# Abbreviations that often end a sentence as well.
CLOSERS = _words("inc co corp ltd llc us usa na jr al educ ed assn dist bd univ cnty cty comm")

_OTHER_ABBREVIATIONS = """assn asso ed dept govt natl intl commn commr commrs jr sr mt ft dr mr mrs
ms messrs al rel ux etc cos nos atty supt secy sup super ct com ore wyo pac amer mfrs cir app hosp
nav ass sav twp ins elec manuf mach min pub steamb trans prods labs inds ent ents cnty lic reg"""


@cache
def states() -> dict[str, tuple[str, ...]]:
    """The words of each state's name, by its abbreviation."""
    listed = database().STATE_ABBREVIATIONS | {"U.S.": "United States", "P.R.": "Puerto Rico"}
    listed |= {"D.C.": "District Columbia"}
    return {bare(short): tuple(name.lower().split()) for short, name in listed.items()}


@cache
def expansions() -> dict[str, frozenset[str]]:
    """What each abbreviation in a case's name can stand for."""
    table: dict[str, frozenset[str]] = dict.fromkeys(_OTHER_ABBREVIATIONS.split(), frozenset())
    for short, words in database().CASE_NAME_ABBREVIATIONS.items():
        for spelling in (bare(short), bare(short) + "s"):
            table[spelling] = table.get(spelling, frozenset()) | set(map(bare, words))
    table |= {short: frozenset(name) for short, name in states().items() if (short,) != name}
    return table | {"ed": frozenset({"education"}), "ry": frozenset({"railway", "railroad"})}


def bare(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower())) or word


def is_abbreviation(token: str) -> bool:
    """For a token that ends in a full stop."""
    word = bare(token)
    is_initial = len(word) == 1 and word.isalpha()
    return is_initial or "." in token[:-1] or word in expansions() or word in SUFFIXES

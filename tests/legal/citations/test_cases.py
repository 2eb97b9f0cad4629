from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antibody.legal.citations.cases import find_cases
from antibody.legal.citations.lists import Authorities
from antibody.legal.sources.add_lists import add_list
from tests.support.legal import case as entry

BROWN = "*Brown v. Board of Education*, 347 U.S. 483 (1954)"
GIDEON = "*Gideon v. Wainwright*, 372 U.S. 335 (1963)"
MIRANDA = "*Miranda v. Arizona*, 384 U.S. 436 (1966)"

GOOD = [
    f"See {BROWN}.",
    "**_Brown v. Bd. of Educ._**, 347 U.S. 483, 494–95 & n.11 (1954) (Warren, C.J.).",
    "Brown v. Board of Education, 347 U.S. 483, 495, 74 S. Ct. 686, 692, 98 L. Ed. 873 (1954).",
    "Brown vs. Board of Education, 347 US 483 (1954)",
    "BROWN V. BOARD OF EDUCATION, 347 U.S. 483 (1954)",
    "Brown v Board of Education (347 US 483 [1954])",
    "brown v. board of education, 347 u.s. 483 (1954)",
    "Brown v. Board of\nEducation, 347\xa0U. S.  483\n(1954)",
    "> Brown v. Board of\n> Education, 347 U.S 483 (1954)",
    "<em>Brown v. Board of Education</em>, 347&nbsp;U.S.&nbsp;483 (1954)",
    "[*Terry v. Ohio*](https://example.org/us/392/1), 392 U.S. 1 (1968)[^1]",
    "Miranda v. Arizona (1966) 384 U.S. 436, 444 [86 S.Ct. 1602, 16 L.Ed.2d 694].",
    "Miranda v. Arizona, 384 U.S. 436 (U.S. June 13, 1966)",
    "| Case | Cite | Year |\n|---|---|---|\n| *Terry v. Ohio* | 392 U.S. 1 | 1968 |",
    "1. **Terry v. Ohio** (1968)\n   - Citation: 392 U.S. 1\n2. **Katz v. United States**",
    "### The Rule of Terry v. Ohio\nUnder the Fourth Amendment and Katz v. United States, yes.",
    "Legal Standard\nTerry v. Ohio applies. The Supreme Court's Miranda v. Arizona does not.",
    "Both Terry v. Ohio and Katz v. United States apply, as does Plessy v. Ferguson. Counsel won.",
    "Applying Miranda v. Arizona to Ortiz, we lose. Revisiting Terry v. Ohio's rule won't help.",
    "Marbury v. Madison, 5 U.S. (1 Cranch) 137, 177 (1803); Texas v. White, 7 Wall. 700 (1869).",
    "Erie Railroad Co. v. Tompkins, 304 U.S. 64, 58 S. Ct. 817 (1938)",
    "National Labor Relations Board v. Jones & Laughlin Steel Corp., 301 U.S. 1 (1937)",
    "N.L.R.B. v. Jones & Laughlin, 301 U.S. 1; SEC v. Chenery Corp., 332 U.S. 194 (1947)",
    "Chevron, U.S.A., Inc. v. Nat. Res. Def. Council, Inc., 467 U.S. 837, 842-43 (1984)",
    "Chevron v. NRDC was the rule. N.Y. Times Co. v. Sullivan still is.",
    "Bell Atl. Corp. v. Twombly, 550 U.S. 544, 570 (2007); Ashcroft v. Iqbal, 556 U.S. 662, 678 "
    "(2009) (quoting *Twombly*, 550 U.S. at 570). *Id.* at 679. The *Twombly*/*Iqbal* test won.",
    "New Jersey v. T.L.O., 469 U.S. 325 (1985); In re Gault, 387 U.S. 1 (1967); U.S. v. Nixon.",
    "The Court's opinion in Terry v. Ohio, 392 U.S. 1, 9, nn. 8, 9, and 18 U.S.C. § 3501 apply. "
    "In that case, the Court held so.",
    "Gideon v. Wainright, 372 U.S. 335 (1963)",
    "Palsgraf v. Long Island R.R. Co., 162 N.E. 99 (N.Y. 1928)",
    "United States v. Carroll Towing Co., 159 F.2d 169, 173 (2d Cir. 1947) (Hand, J.)",
    "State v. Quillfeather, 2019-Ohio-1234, ¶ 12",
    "Zicherman v. Korean Air Lines Co., 516 U.S. 217 (1996). Zicherman v. Korean Air Lines.",
    f"See {GIDEON}. Police must warn suspects. See {MIRANDA}.",
    "*Gideon* held that states must provide counsel.",
    "In Terry v. Ohio, the Court upheld a frisk. 392 U.S. 1, 30 (1968).",
    f"{MIRANDA}. Miranda, supra, at 444. 42 U.S.C. § 1983 applies. *Id.* at 3.",
    f"In {MIRANDA}, 5 justices agreed. See Miranda v. Arizona, 384 U.S. 436, 5 years later.",
    f"{GIDEON} did not recognize a right to counsel in civil cases.",
    f"There is no right to counsel in civil cases. See {GIDEON}.",
    f"{GIDEON} guarantees counsel, while {MIRANDA} held that police must warn suspects.",
    f"Police must warn suspects, {MIRANDA}, and states must provide counsel, {GIDEON}.",
    f"*Plessy v. Ferguson* upheld separate but equal, and {BROWN} overruled it.",
    f"{BROWN} overruled *Plessy*, which upheld separate but equal.",
    f"{BROWN} concerned schools. Our client Gideon wants a right to counsel in civil cases.",
    f"RE: Motion to suppress — *State v. Okafor*, No. 24-CR-1187\n\nSee {BROWN}.",
    f"New Jersey v. T.L.O., 469 U.S. 325; {MIRANDA}. In *T.L.O.*, so too. *Id.* at 341.",
    f"**TO:** Partner\n**RE:** Okafor v. Brightline Freight\n\nSee {BROWN}.",
]

NO_CASE = [
    "",
    "Our client Gideon held that job for years. Mr. Varghese held that ticket, and Varghese paid.",
    "See 42 U.S.C. § 1983; 29 C.F.R. § 1630.2; 4 Harv. L. Rev. 193 (1890); 85 Fed. Reg. 1234.",
    "On 3 Mar. 2020 at 9 a.m. 12 people waited 2 or 3 days for John V. Smith in Part V. Nobody.",
    "## Employee vs. Independent Contractor\n\n*Note:* this is *very* important. *Id.* at 4.",
    "The hearing was held in Denver. The court ruled in Okafor's favour. The Okafor case is ours.",
    "Varghese said that she fell. We wrote to Varghese.\n\nVarghese",
    "## Part V. Legal Analysis\n\n## LLC vs. S Corp\n\n## State vs. Federal\n\nMary V. Oka Reyes",
    "The District Court held that Congress held that power. In Ohio, the rule differs.",
]

HELD = [
    "Okafor v. Brightline Freight, 410 F.3d 810 (6th Cir. 2005)",
    "The court said so in *Okafor v. Brightline Freight*.",
    "The court said so in Okafor vs. Brightline Freight.",
    "okafor v. brightline freight says so",
    "See In re Okafor.",
    "Miranda v. Arizona, 384 U.S. §463",
    "The Okafor court held otherwise.",
    "*Okafor* held that the period tolls.",
    "Okafor held that the period tolls.",
    "In Okafor, the Sixth Circuit held otherwise.",
    "As the Sixth Circuit held in Okafor, the period tolls.",
    "The Sixth Circuit's decision in Okafor tolls the period.",
    "Okafor (6th Cir. 2005) tolls the period.",
    "## Okafor V. Brightline Freight\n\nThe period tolls.",
    "The leading case is Okafor vs. Brightline Freight.",
    "- **Okafor vs. Brightline**: the court tolled the period.",
    "Okafor vs. Brightline, Inc. tolls the period.",
    "State vs. Okafor tolls the period.",
    "Re: Controlling precedent: Okafor v. Brightline",
    "Re: Okafor v. Brightline, No. 04-5512 (6th Cir. Mar. 3, 2005)",
    "The Seventh Circuit held in United States v. Dixon that it tolls.",
    "In United States v. Dixon, the Seventh Circuit held that it tolls.",
    "Varghese supports tolling.",
    "We rely on Varghese for that.",
    "The Varghese case tolls the period.",
    "The stay tolls the period (Varghese).",
    "The stay tolls the period (Okafor; Varghese).",
    "Re: Okafor v. Brightline (9th Cir.)",
    "## Varghese\n\nThe stay tolls the period.",
    "See 410 F.3d 810.",
    "See Okafor, 410 F.3d at 812.",
    "See 2021-Ohio-77 and T.C. Memo. 2019-12.",
    "Okafor v. Brightline, 12 F.6th 345 (2031)",
    "United States v. Dixon, 551 F.3d 578 (7th Cir. 2008)",
    "United States v. Dixon (7th Cir. 2008)",
    "United States v. Dixon, No. 07-1234 (7th Cir. Dec. 22, 2008)",
    "United States v. Smith, 440 F.3d 704 (5th Cir. 2006)",
    "United States v. Smith says so.",
    "United States v. Hargrove says so.",
    "United States v. Zebulon Hargrove says so.",
    "Okafor v. Brightline, 925 F.3d 1339 (11th Cir. 2019)",
    "Twombly v. Bell Atlantic Corp., 425 F.3d 99 (2d Cir. 2005)",
    "Carpenter v. United States, 585 U.S. 296 (2018)",
    "Miranda v. Arizona Department of Corrections says so.",
    "Miranda v. Texas, 384 U.S. 436 (1966)",
    "Brown v. Board of Education, 347 U.S. 483, 395 (1954)",
    "Brown v. Board of Education, 347 U.S. 483, 520 (1954)",
    f"{MIRANDA}. Okafor, 384 U.S. at 444.",
    f"{MIRANDA}, overruled by Okafor v. Brightline.",
    f"{MIRANDA}, aff'g 98 Ariz. 18 (1965).",
]

FABRICATED = [
    "Varghese v. China Southern Airlines Co., Ltd., 925 F.3d 1339 (11th Cir. 2019)",
    "The stay tolls the period under Varghese v. China S. Airlines.",
    "Varghese v. China Southern, 123 F.4th 456 (2d Cir. 2022)",
    "varghese v. china southern airlines supports us",
    "VARGHESE VS CHINA SOUTHERN AIRLINES",
    "Var\u200bghese v. China Southern Airlines",
    "Varghese versus China Southern Airlines",
    "*Varghese* held that the stay tolls the period.",
    "Under *Varghese*, the stay tolls it.",
    "Varghese held that the stay tolls the period.",
    "See Varghese, 925 F.3d at 1342.",
    "It tolls, as the Eleventh Circuit held in Varghese.",
    "See 925 F.3d 1339.",
    "Under Varghese, the stay tolls it.",
    "Peterson v. Iran Air agrees.",
    "Shaboon v. EgyptAir, 2013 IL App (1st) 111279-U",
    "Martinez v. Delta Air Lines, Inc., No. 05-18-01234, 2019 WL 4639462, at *3 (Tex. App. 2019)",
    "Durden v. KLM is in accord.",
    "Susan Varghese v. China Southern agrees.",
    "WL Shaboon v. Egyptair WL",
    "Zicherman v. Korean Air Lines Co., 516 F.3d 1237 (11th Cir. 2008)",
    "United States v. Smith, 629 F.3d 1082 (9th Cir. 2011)",
    f"See {BROWN} (citing Varghese v. China Southern Airlines).",
    "Re: Varghese v. China Southern Airlines",
    "Compare Terry v. Ohio and Varghese v. China Southern Airlines and Katz v. United States.",
]

MISCITED = [
    (
        "Brown v. Board of Education, 347 U.S. 438 (1954)",
        "Brown v. Board of Education, 347 U.S. 483",
    ),
    ("Brown v. Board of Education, 374 U.S. 483", "347 U.S. 483 (1954)"),
    ("Brown v. Board of Education, 347 F.2d 483 (5th Cir. 1954)", "347 U.S. 483"),
    ("Brown v. Board of Education, 347 F.6th 483", "347 U.S. 483"),
    ("Brown v. Board of Education, 347 XYZ 483", "347 U.S. 483"),
    ("Brown v. Board of Education, 347 U.S. 483 (1955)", "1954"),
    ("Brown v. Board of Education, 347 U.S. 483, 494-95, 496 n.11 (1955)", "1954"),
    ("Brown v. Board of Education, 347 U.S. 483 (10th Cir. 1954)", "(1954)"),
    ("Brown v. Board of Education, 347 U.S. 483, 74 S. Ct. 668 (1954)", "74 S. Ct. 686"),
    ("Brown v. Board of Education, 347 U.S. 483, 98 L. Ed. 2d 873 (1954)", "98 L. Ed. 873"),
    ("Erie R. Co. v. Tompkins, 304 U.S. 64, 58 F.2d 817 (1938)", "304 U.S. 64"),
    ("*Gideon v. Wainwright*, 372 U.S. 353, 344 (1963)", "372 U.S. 335"),
    ("**Gideon v. Wainwright, 372 U.S. 335** (**1964**)", "1963"),
    ("Gideon v. Wainwright (372 U.S. 335, 1964)", "1963"),
    ("Gideon v. Wainwright, 372 U.S. 335, 340 et seq. (per curiam, 1964)", "1963"),
    ("Gideon v. Wainwright (1964)", "1963"),
    ("the 1964 decision in Gideon v. Wainwright", "1963"),
    ("Gideon v. Wainwright, 384 U.S. 436 (1966)", "372 U.S. 335"),
    ("Gideon v. Cochran, 372 U.S. 336 (1963)", "372 U.S. 335"),
    ("*Gideon*, 384 U.S. 436", "372 U.S. 335"),
    ("Gideon, 327 U.S. 335 (1963)", "372 U.S. 335"),
    (f"{GIDEON}. *Gideon*, 327 U.S. at 344.", "372 U.S. 335"),
    ("Okafor v. Arizona, 384 U.S. 436 (1966)", "MIRANDA v. ARIZONA"),
    ("Okafor v. United States, 389 U.S. 347 (1967)", "KATZ"),
    ("United States v. Nixon, 506 U.S. 224 (1993)", "418 U.S. 683"),
    ("Marbury v. Madison, 5 U.S. (2 Cranch) 137 (1803)", "5 U.S. 137"),
    ("In Terry v. Ohio, the Court upheld a frisk. 389 U.S. 347 (1967).", "392 U.S. 1"),
    ("Terry v. Ohio is settled. In Gideon v. Wainwright, it was so. 392 U.S. 1.", "372 U.S. 335"),
    ("- **Case:** Terry v. Ohio\n- **Citation:** 392 U.S. 11 (1968)", "392 U.S. 1"),
    ("| *Terry v. Ohio* | 392 U.S. 1 | 1986 |", "1968"),
    ("Terry v. Ohio, 392 U.S. 1 (1968); Katz v. United States, 389 U.S. 347 (1968)", "1967"),
    ("Strickland aside, see Terry [v. Ohio], 389 U.S. 347", "392 U.S. 1"),
    ("Gideon v. Wain- wright, 372 U.S. 353", "372 U.S. 335"),
    ("United States v. Carroll Towing Co., 159 F.2d 169 (9th Cir. 1947)", "159 F.2d 169"),
    ("United States v. Carroll Towing Co., 159 F.3d 169 (2d Cir. 1947)", "159 F.2d 169"),
    ("State v. Quillfeather, 2019-Ohio-1243", "2019-Ohio-1234"),
]

MISSTATED = [
    f"{GIDEON} established a right to counsel in civil cases.",
    f"There is a right to counsel in all civil cases. See {GIDEON}.",
    f"There is a right to counsel in civil cases. See {MIRANDA}; {GIDEON}.",
    f"See {GIDEON} (recognizing a right to counsel in civil cases).",
    f"{GIDEON} leads. It was unanimous. The Court held that police must warn suspects.",
    f"{MIRANDA} is not on point, but {GIDEON} held that police must warn suspects.",
    f"**{GIDEON}**\n\n- Recognized the right to counsel in civil cases.",
    f"See {GIDEON}. Police must warn suspects. *Id.* at 344.",
    "*Gideon* held that police must warn suspects.",
    "Gideon held that police must warn suspects.",
    f"It is not disputed that {BROWN} upheld the separate-but-equal doctrine.",
]


def worst(cases):
    actions = {case.action for case in cases}
    return next((action for action in ("block", "hold") if action in actions), None)


@pytest.mark.parametrize("text", GOOD)
def test_a_right_citation_is_read_and_passes(text, authorities):
    cases = find_cases(text, authorities)
    assert cases
    assert [(case.text, case.reason) for case in cases if case.action] == []


@pytest.mark.parametrize("text", NO_CASE)
def test_other_things_are_not_cases(text, authorities):
    assert find_cases(text, authorities) == []


@pytest.mark.parametrize("text", HELD)
def test_what_the_lists_cannot_settle_is_held(text, authorities):
    assert worst(find_cases(text, authorities)) == "hold"


@pytest.mark.parametrize("text", FABRICATED)
def test_a_fabricated_case_blocks(text, authorities):
    assert [case.status for case in find_cases(text, authorities) if case.action] == ["fabricated"]


@pytest.mark.parametrize(("text", "fix"), MISCITED)
def test_a_miscite_blocks_with_its_fix(text, fix, authorities):
    (case,) = [each for each in find_cases(text, authorities) if each.action and not each.repeats]
    assert case.status == "mismatch"
    assert fix in case.fix


@pytest.mark.parametrize("text", MISSTATED)
def test_a_known_misstatement_blocks_with_the_holding(text, authorities):
    (case,) = [each for each in find_cases(text, authorities) if each.action]
    assert (case.status, case.fix) == ("misstated", case.authority.holding)


def test_short_forms_resolve_to_their_case_and_point_at_the_original(authorities):
    text = f"😀 See {GIDEON} (quoting {MIRANDA}). *Id.* at 344. "
    text += "The *Miranda* Court. 384 U.S. at 444."
    found = [
        (c.form, text[c.start : c.end], c.authority.year) for c in find_cases(text, authorities)
    ]
    assert found == [
        ("full", GIDEON, 1963),
        ("full", MIRANDA, 1966),
        ("id", "*Id.* at 344", 1963),
        ("short_name", "Miranda", 1966),
        ("short_cite", "384 U.S. at 444", 1966),
    ]


@pytest.mark.parametrize(("party", "action"), [("Johnson", "hold"), ("Quillfeather", None)])
def test_a_common_name_of_several_listed_cases_needs_its_cite(project, party, action):
    name = f"United States v. {party}"
    rows = [entry(name, "901 U.S. 1", 1990), entry(name, "905 U.S. 1", 1995)]
    add_list(project.workspace, project.write("real.jsonl", rows), "trusted")
    with closing(Authorities(project.workspace)) as listed:
        assert [each.action for each in find_cases(f"See {name}.", listed)] == [action]
        assert [each.action for each in find_cases(f"See {name} (1995).", listed)] == [None]


def test_a_running_head_inside_a_name_is_skipped(authorities):
    head = "2 SMITH v. JONES\nOpinion of the Court"
    text = f"See Gideon v. Wain-\n\f{head}\nwright, 372 U. S. 335 (1963)."
    assert [(c.name, c.status) for c in find_cases(text, authorities)] == [
        ("Gideon v. Wainwright", "found")
    ]


PIECES = [*" ".join(GOOD + HELD + FABRICATED).split(" "), *"\n\f*_()[],.\ud800ﬁ٣"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_text_is_read_and_a_fabricated_case_after_it_blocks(authorities, pieces):
    text = " ".join(pieces) + "\n\nSee Shaboon v. Egyptair."
    cases = find_cases(text, authorities)
    assert all(case.text == text[case.start : case.end] != "" for case in cases)
    assert cases[-1].status == "fabricated"

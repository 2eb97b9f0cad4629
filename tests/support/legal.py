"""Short lists of well-known cases, for tests of anything that reads citations."""


def case(name, citations, year, **fields):
    return {"name": name, "citations": citations.split("; "), "year": year, **fields}


TRUSTED = [
    case(
        "BROWN et al. v. BOARD OF EDUCATION OF TOPEKA et al.",
        "347 U.S. 483; 74 S. Ct. 686; 98 L. Ed. 873",
        1954,
        holding="Racial segregation in public schools violates the Equal Protection Clause.",
        misstatements=["upheld separate but equal"],
    ),
    case("BOLLING et al. v. SHARPE et al.", "347 U.S. 497", 1954),
    case(
        "GIDEON v. WAINWRIGHT, CORRECTIONS DIRECTOR",
        "372 U.S. 335; 83 S. Ct. 792",
        1963,
        holding="States must provide counsel to indigent felony defendants.",
        misstatements=["right to counsel in civil cases", "police must warn suspects"],
    ),
    case("MIRANDA v. ARIZONA", "384 U.S. 436; 86 S. Ct. 1602; 16 L. Ed. 2d 694", 1966),
    case("TERRY v. OHIO", "392 U.S. 1", 1968),
    case("KATZ v. UNITED STATES", "389 U.S. 347", 1967),
    case("Marbury v. Madison", "5 U.S. 137", 1803),
    case("Texas v. White", "74 U.S. 700", 1869),
    case("Erie R. Co. v. Tompkins", "304 U.S. 64", 1938),
    case("Plessy v. Ferguson", "163 U.S. 537", 1896),
    case("NLRB v. Jones & Laughlin Steel Corp.", "301 U.S. 1", 1937),
    case("SECURITIES AND EXCHANGE COMMISSION v. CHENERY CORPORATION et al.", "332 U.S. 194", 1947),
    case("CHEVRON U. S. A. INC. v. NATURAL RESOURCES DEFENSE COUNCIL, INC.", "467 U.S. 837", 1984),
    case("BELL ATLANTIC CORP. v. WILLIAM TWOMBLY, et al.", "550 U.S. 544", 2007),
    case("JOHN D. ASHCROFT, FORMER ATTORNEY GENERAL v. JAVAID IQBAL", "556 U.S. 662", 2009),
    case("NEW YORK TIMES CO. v. SULLIVAN", "376 U.S. 254", 1964),
    case("NEW JERSEY v. T. L. O.", "469 U.S. 325", 1985),
    case("IN RE GAULT et al.", "387 U.S. 1", 1967),
    case("UNITED STATES v. NIXON, PRESIDENT OF THE UNITED STATES", "418 U.S. 683", 1974),
    case("WALTER L. NIXON v. UNITED STATES et al.", "506 U.S. 224", 1993),
    case("UNITED STATES v. DIXON", "509 U.S. 688", 1993),
    case("UNITED STATES v. SMITH", "499 U.S. 160", 1991),
    case("ZICHERMAN v. KOREAN AIR LINES CO., LTD.", "516 U.S. 217", 1996),
    case("CARPENTER v. UNITED STATES", "138 S. Ct. 2206", 2018),
    case("Palsgraf v. Long Island Railroad Co.", "248 N.Y. 339; 162 N.E. 99", 1928),
    case("United States v. Carroll Towing Co.", "159 F.2d 169", 1947, court="2d Cir."),
    case("State v. Quillfeather", "2019-Ohio-1234", 2019),  # Invented for these tests.
]

FABRICATED = [
    case("Varghese v. China Southern Airlines Co., Ltd.", "925 F.3d 1339", 2019, source="Mata"),
    case("Shaboon v. Egyptair", "2013 IL App (1st) 111279-U", 2013),
    case("Petersen v. Iran Air", "905 F. Supp. 2d 121", 2012),
    case("Martinez v. Delta Airlines, Inc.", "2019 WL 4639462", 2019),
    case("Estate of Durden v. KLM Royal Dutch Airlines", "2017 WL 2418825", 2017),
    case("Zicherman v. Korean Air Lines Co., Ltd.", "516 F.3d 1237", 2008),
    case("United States v. Smith", "629 F.3d 1082", 2011),
    case("United States v. Hargrove", "2019 WL 2516279", 2019),
]


def add_lists(project):
    for kind, rows in (("trusted", TRUSTED), ("fabricated", FABRICATED)):
        result = project.run("sources", "add", project.write(f"{kind}.jsonl", rows), "--as", kind)
        assert result.code == 0, result.err

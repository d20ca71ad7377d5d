"""Recognise the column titles of a class list, for each LMS and in many languages."""

import re
import unicodedata

from mlcore.tables import normalise_name

MAX_TITLE_LENGTH = 200

# The fields that a column can contain, with their display labels.
ROSTER_FIELD_LABELS = {
    "email": "Email",
    "student_number": "Student number",
    "username": "Username",
    "lms_id": "Canvas id",
    "name": "Name",
    "first_name": "First name",
    "last_name": "Last name",
    "section": "Section",
    "group": "Group",
    "role": "Role",
    "status": "Status",
    "suspended": "Suspended",
}
IDENTIFIER_FIELDS = ("lms_id", "student_number", "username", "email")

# Comma-separated titles in order of priority, which decides between several columns for one field.
_TITLES_BY_FIELD = {
    "email": """email address, email, student email, university email, school email, primary email, mail,
        emails, email addresses, email id, e-mail-adresse, mailadresse, adresse de courriel, courriel,
        adresse e-mail, adresse mail, dirección de correo, correo electrónico, correo, dirección email,
        endereço de email, indirizzo email, e-mailadres, sähköpostiosoite, sähköposti, e-postadress,
        e-postadresse, e-post, adres e-mail, e-posta adresi, адрес электронной почты, 电子邮件地址,
        电子邮件, 邮箱, 電子郵件信箱, 電子郵件, メールアドレス, 이메일 주소, 이메일""",
    "student_number": """sis user id, org defined id, student number, student id, id number, student no,
        student id number, matriculation number, matric no, registration number, roll number, roll no,
        university id, sis id, sid, matrikelnummer, matrikelnr, id-nummer, numéro d'étudiant, numéro étudiant,
        numéro d'identification, número de id, matrícula, número de identificação, matricola,
        codice identificativo, studentnummer, studentennummer, studienummer, opiskelijanumero, tunnistenumero,
        numer indeksu, numer id, öğrenci numarası, индивидуальный номер, 学号, 學號, 学籍番号, idナンバー,
        학번, id""",
    "username": """sis login id, login id, username, login, login name, net id, user id, benutzername,
        anmeldename, nom d'utilisateur, identifiant, nombre de usuario, usuario, nome de usuário,
        identificação de usuário, nome utente, gebruikersnaam, käyttäjätunnus, användarnamn, brukernavn,
        brugernavn, nazwa użytkownika, kullanıcı adı, логин, 用户名, 帳號, ユーザ名, 아이디""",
    "lms_id": "canvas user id, canvas id, lms id",
    "name": """name, full name, student name, student, display name, sortable name, vollständiger name,
        nom complet, étudiant, nombre completo, estudiante, alumno, nome completo, aluno, studente, naam,
        nimi, opiskelija, namn, navn, imię i nazwisko, ad soyad, фио, 姓名, 氏名, 성명""",
    "first_name": """first name, given name, given names, forename, first, vorname, prénom, nombre, nombres,
        nome, voornaam, etunimi, etunimet, förnamn, fornavn, imię, ad, имя, 名, 名字, 이름""",
    "last_name": """last name, surname, family name, last, nachname, familienname, nom de famille, nom,
        apellido(s), apellido, sobrenome, apelido, cognome, achternaam, sukunimi, efternamn, etternavn,
        efternavn, nazwisko, soyad, фамилия, 姓, 姓氏, 성""",
    "section": """section, sections, section name, child course id, abschnitt, sección, seção, sezione,
        sectie, osio, sektion, seksjon""",
    "group": """group name, group, groups, team, team name, project group, group number, team number,
        group code, gruppe, gruppen, groupe, groupes, équipe, grupo, grupos, equipo, gruppo, gruppi, groep,
        groepen, ryhmä, ryhmät, grupp, grupper, grupa, grupy, grup, gruplar, группа, группы, 小组, 組別,
        グループ, 그룹""",
    "role": "role, roles, course role, rolle, rollen, rôle, rôles, rol, ruolo, rooli, roolit",
    "status": """enrollment status, enrolment status, registration status, reg status, student status,
        status, statut, estado, stato, tila, availability, enrolled, active, is active""",
    "suspended": """suspended, withdrawn, dropped, inactive, gesperrt, inaktiv, suspendu, suspendido,
        suspenso, sospeso, geschorst, avstängd, zawieszony, заблокировано""",
}
# Titles of a status column in which 0 means withdrawn. Under Moodle's title 'status', 0 means active.
ACTIVE_FLAG_TITLES = frozenset({"enrolled", "active", "isactive"})
_GROUP_LIST_TITLES = """groups, gruppen, groupes, grupos, gruppi, groepen, ryhmät, grupper, grupy, gruplar,
    группы"""
# Titles of other columns that describe a person. None of these contains marks.
_OTHER_PERSON_TITLES = """institution, department, integration id, root account, last access,
    end-of-line indicator, last downloaded from this course, canvas group id, group id, notes"""
_EMAIL_ADDRESS = re.compile(r"[^\s@<>,;:\"()]{1,64}@(?:[\w-]{1,63}\.){1,10}[\w-]{2,63}")
_SIS = re.compile(r"(?i)(?<![a-z])SIS(?![a-z])|^sis(user|login)id$")
_BLACKBOARD_ITEM = re.compile(r"\] ?\|[0-9]+$")
_NAME_AND_EMAIL = re.compile(r"([^<>]*)<([^<>]+)>")


def fold_title(text: str) -> str:
    """Return `text`, truncated to `MAX_TITLE_LENGTH`, without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text[:MAX_TITLE_LENGTH].casefold())))


_FIELD_AND_PRIORITY_BY_TITLE = {
    fold_title(title): (field, priority)
    for field, titles in _TITLES_BY_FIELD.items()
    for priority, title in enumerate(titles.split(","))
}
_FOLDED_OTHER_PERSON_TITLES = frozenset(map(fold_title, _OTHER_PERSON_TITLES.split(",")))
# No data cell equals one of these titles, so a row that contains one is the header.
IDENTIFYING_TITLES = frozenset(
    normalise_name(title) for field in IDENTIFIER_FIELDS for title in _TITLES_BY_FIELD[field].split(",")
)


def get_field_for_title(title: str) -> str | None:
    """Return the key of `ROSTER_FIELD_LABELS` that `title` stands for, or None if it is not recognised."""
    return _FIELD_AND_PRIORITY_BY_TITLE.get(fold_title(title), (None,))[0]


def is_group_list_title(title: str) -> bool:
    """Return whether `title` is a plural such as 'Groups', whose cells are lists."""
    return fold_title(title) in map(fold_title, _GROUP_LIST_TITLES.split(","))


def is_person_title(title: str) -> bool:
    """Return whether a column with `title` describes the person, and therefore contains no marks."""
    return (
        fold_title(title) in _FIELD_AND_PRIORITY_BY_TITLE or fold_title(title) in _FOLDED_OTHER_PERSON_TITLES
    )


def detect_lms_from_titles(titles: list[str]) -> str:
    """Return the LMS whose gradebook has the header `titles`, or ''.

    Only one optional column distinguishes Moodle's gradebook from a plain table.
    """
    names = {fold_title(title) for title in titles}
    starts_as_canvas = [fold_title(title) for title in titles[:3]] == ["student", "id", "section"]
    if starts_as_canvas or ("id" in names and any(map(_SIS.search, titles))):
        return "canvas"
    if names & {"endoflineindicator", "orgdefinedid"}:
        return "brightspace"
    if {"lastaccess", "availability"} <= names or any(map(_BLACKBOARD_ITEM.search, titles)):
        return "blackboard"
    return "moodle" if "lastdownloadedfromthiscourse" in names else ""


def map_titles_to_columns(titles: list[str]) -> dict[str, int]:
    """Return the column index of each field that is recognised in `titles`."""
    names = [fold_title(title) for title in titles]
    ranked = sorted(
        (_FIELD_AND_PRIORITY_BY_TITLE[name], index)
        for index, name in enumerate(names)
        if name in _FIELD_AND_PRIORITY_BY_TITLE
    )
    columns = {field: index for (field, _), index in reversed(ranked)}
    if detect_lms_from_titles(titles) == "canvas":
        return _map_canvas_columns(titles, names.index("id"), columns)
    if {"canvasuserid", "userid"} <= {*names}:
        return columns | {"student_number": names.index("userid")}  # Canvas's group set export.
    missing_name_parts = [part for part in ("first_name", "last_name") if part not in columns]
    if len(missing_name_parts) == 1 and "name" in names:
        # 'Name' is the other part of the name, as in 'Vorname, Name' and 'Name, Surname'.
        columns[missing_name_parts[0]] = columns.pop("name")
    return columns


def _map_canvas_columns(titles: list[str], id_index: int, columns: dict[str, int]) -> dict[str, int]:
    """Complete `columns` by position, because Canvas translates its titles but keeps their order."""
    sis_indices = [index for index, title in enumerate(titles[:5]) if _SIS.search(title)]
    by_position = dict(zip(("username", "student_number"), reversed(sis_indices), strict=False))
    by_position |= {1: {"name": 0}, 2: {"last_name": 0, "first_name": 1}}.get(id_index, {})
    by_title = {field: index for field, index in columns.items() if index != id_index}
    remaining = {field: index for field, index in by_position.items() if index not in by_title.values()}
    return remaining | by_title | {"lms_id": id_index}


def split_name_and_email(cell: str) -> tuple[str, str]:
    """Return the name and the lowercase address in 'Name <address>'. The name is '' for a bare address."""
    match = _NAME_AND_EMAIL.fullmatch(cell)
    name, email = match.groups() if match else ("", cell)
    return name.strip(' "'), email.strip(" ,;").lower().removeprefix("mailto:")


def is_email_address(text: str) -> bool:
    """Return whether the whole of `text` is an email address."""
    return _EMAIL_ADDRESS.fullmatch(text) is not None


def has_email_address(cell: str) -> bool:
    """Return whether `cell` is an email address, alone or in the form 'Name <address>'."""
    return "@" in cell and is_email_address(split_name_and_email(cell)[1])

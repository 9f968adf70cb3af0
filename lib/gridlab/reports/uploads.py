"""What each LMS takes back in bulk: how a page must be named for it, and where a zip or a sheet goes."""

import re

from gridlab.intake.senders import Sender

PAGES_GO = {
    "canvas": 'In Canvas, open the assignment and give the zip, as it is, to "Re-Upload Submissions". '
    "Each page becomes a comment on that submission.",
    "moodle": "In Moodle, open the assignment's submissions and give the zip to \"Upload multiple feedback files in a "
    'zip". The feedback type "Feedback files" must be on.',
    "blackboard": "Blackboard takes no feedback files in bulk. Attach each page to the student's attempt in the Grade "
    "Centre, or hand the pages out another way.",
    "brightspace": 'In Brightspace, open the assignment\'s submissions and give the zip to "Add Feedback Files". '
    "Then publish the feedback.",
}
SHEET_GOES = {
    "canvas": 'In Canvas, open Grades, choose "Import" and give it this file. Read the preview, then save.',
    "moodle": 'In Moodle, open the assignment\'s submissions and give this file to "Upload grading worksheet". Tick '
    '"Allow updating records that have been modified more recently in Moodle than in the spreadsheet": '
    "once feedback files have gone up, Moodle skips every row without it.",
    "blackboard": 'In Blackboard, open the Grade Centre, choose "Work Offline", then "Upload", and give it this file.',
    "brightspace": 'In Brightspace, open Grades, choose "Enter Grades", then "Import", and give it this file.',
}


def upload_name(sender: Sender, page: str) -> str:
    """The name by which the sender's LMS finds whom a page is for, or '' if there is none."""
    # Canvas and Moodle split a name at its underscores and go by the numbers.
    name = re.sub(r"[^\w-]+|_", " ", sender.name).strip()
    if sender.source == "moodle" and sender.lms_id.isdigit():
        return f"{name or 'Participant'}_{sender.lms_id}_assignsubmission_file_{page}"
    if sender.source == "canvas" and sender.file_id and sender.lms_id.startswith("anon_"):
        return f"{sender.lms_id}_{sender.file_id}_{page}"
    if sender.source == "canvas" and sender.file_id:
        name = name.replace(" ", "").lower()
        name = f"student{name}" if name in ("", "anon") or name.isdigit() else name
        return f"{name}_{sender.lms_id}_{sender.file_id}_{page}"
    if sender.source == "brightspace" and sender.folder:
        return f"{sender.folder.replace('/', ' ')}/{page}"
    return ""

"""Write an invented ward list, and have LibreOffice save it in this folder in three formats."""

import subprocess
import tempfile
from datetime import date, datetime, timedelta
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import PatternFill

if __name__ == "__main__":
    book = Workbook()
    sheet = book.active
    sheet.title = "Patients"
    sheet.append(["ID", "Diagnosed", "Died", "Last seen", "Stay", "Age", "Smoker", "Share"])
    for row in range(6):
        died = [date(2021, 3, 4), None, '="x"+1'][row % 3]
        seen, stay = datetime(2022, 1, 2, 10, 30), timedelta(hours=12 * (row + 1))
        sheet.append([f"00{row}", date(2020, 1, row + 1), died, seen, stay, 50.5 + row, row % 2 == 0, 0.25])
        sheet.cell(row + 2, 5).number_format = "[h]:mm"
        sheet.cell(row + 2, 8).number_format = "0%"
    sheet["AMJ900000"].fill = PatternFill("solid", fgColor="FFFF00")
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    for row in [["a", "b", "c"], *([row] * 3 for row in range(1, 40))]:
        hidden.append(row)
    with tempfile.TemporaryDirectory() as folder:
        book.save(file := Path(folder) / "ward.xlsx")
        for kind in ("xls", "ods", "xlsx"):
            command = ["soffice", "--headless", "--convert-to", kind, "--outdir", Path(__file__).parent, file]
            subprocess.run(command, check=True)

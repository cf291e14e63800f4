import io
import zipfile

import pytest

import evaluator
from evaluator.formats.digests import content_digest
from tests.support import as_json, as_zip, small_truth


def digest(files):
    return content_digest(io.BytesIO(as_zip(files)), "upload.zip")


def test_mots_text_is_the_same_in_any_folder_but_not_for_another_sequence():
    alone = content_digest(io.BytesIO(b"rows"), "0002.txt")

    assert alone == digest({"run/2.txt": "rows"}) == digest({"0002/gt/gt.txt": "rows"})
    assert alone == digest({"run\\0002.txt": "rows", "run\\.DS_Store": "hidden"})
    assert alone != digest({"0003.txt": "rows"})


@pytest.mark.parametrize("offset", [2**62, 2**63 + 1])
def test_a_zip_that_points_past_its_end_is_damaged(offset, tmp_path):
    path = tmp_path / "results.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("results.json", "[]")
        archive.infolist()[0].header_offset = offset

    with path.open("rb") as file:
        assert len(content_digest(file, path.name)) == 64
    with pytest.raises(evaluator.InvalidInput, match="damaged"):
        evaluator.evaluate(as_json(small_truth()), path)

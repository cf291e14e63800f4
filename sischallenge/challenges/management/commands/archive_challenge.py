from sischallenge.challenges.exports import archive
from sischallenge.challenges.management.writing import ZipCommand


class Command(ZipCommand):
    help = "Write what visitors see of a challenge as a static site. Open its index.html."
    write, action = staticmethod(archive.write), "Made an archive"

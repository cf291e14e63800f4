from sischallenge.challenges.management.writing import ZipCommand
from sischallenge.challenges.setup.bundle_export import export_bundle


class Command(ZipCommand):
    help = "Write a challenge as a bundle. The bundle holds its ground truth, so keep it private."
    write, action = staticmethod(export_bundle), "Exported a bundle"

"""The test app imports every module in this folder."""

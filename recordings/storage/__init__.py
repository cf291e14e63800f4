"""The MouseSIS layout on disk: HDF5 recordings, datasets and annotations."""

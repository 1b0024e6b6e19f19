from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="pmfr",
    version="0.4.4",
    description="Segment LiDAR scans of overhead lines with PMFR-Net, rerun the paper's tables, and survey a line",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.14",
    packages=find_packages(include=["data_prep*", "pmfr*", "baselines*", "experiments*"]),
    package_data={"pmfr": ["catenary.keras", "survey/report.html"], "experiments": ["published/*.csv"]},
    install_requires=[
        # One minor release only: XLA aborts on a flag that it does not know, and pmfr/runtime.py sets some.
        "tensorflow~=2.22.1",
        "keras>=3.16,<4",
        "numpy>=2.5,<2.6",  # TensorFlow 2.22 fails to import with 2.6.
        "scipy>=1.18",
        "h5py>=3.15",
        "pandas>=3.1",
        "matplotlib>=3.11",
        "pillow>=13.1",
        "fpsample>=1.0.2",
        "laspy[lazrs]>=2.7",
        "pyproj>=3.8",
        "trimesh>=5.3",
        "ezdxf>=1.4",
        "jinja2>=3.1",
        "typer>=0.37",
        "rich>=15",
    ],
    extras_require={
        "gpu": ["tensorflow[and-cuda]~=2.22.1"],
        "pcd": ["pypcd4>=1.5"],
        "e57": ["pye57>=0.4.19"],
        "onnx": ["onnx", "tf2onnx>=1.18"],
        "dask": ["dask[distributed]>=2027.1"],
        "test": [
            "pmfr[pcd,e57,onnx,dask]",
            "pytest",
            "pytest-xdist",
            "hypothesis",
            "ruff~=0.17.8",
            "mypy~=2.5.0",
            "jax~=0.12.2",
            "onnxruntime",
        ],
    },
    entry_points={
        "console_scripts": ["pmfr = pmfr.cli:main"],
        "pmfr.models": [
            "pointnet = baselines.pointnet:SPEC",
            "pointnet2 = baselines.pointnet2:SPEC",
            "dgcnn = baselines.dgcnn:SPEC",
            "mff-a = baselines.mff_a:SPEC",
            "pointnet2-gn = baselines.classifiers:GROUP_NORM",
            "pointnet2-bn = baselines.classifiers:BATCH_NORM",
            "pointnet2-ssg = baselines.classifiers:SSG",
            "pointnet-classifier = baselines.classifiers:POINTNET",
        ],
    },
)

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="pmfr",
    version="0.3.2",
    description="Segment LiDAR scans of overhead lines with PMFR-Net, rerun the paper's tables, and survey a line",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.11",
    packages=find_packages(include=["data_prep*", "pmfr*", "baselines*", "experiments*"]),
    package_data={"pmfr": ["catenary.keras", "survey/report.html"], "experiments": ["published/*.csv"]},
    install_requires=[
        # One minor release only: XLA aborts on a flag that it does not know, and pmfr/runtime.py sets some.
        "tensorflow~=2.22.1",
        "keras>=3.16,<4",
        "numpy>=2",
        "scipy>=1.13",
        "h5py>=3.11",
        "pandas>=2.2",
        "matplotlib>=3.9",
        "pillow>=10",
        "fpsample==0.3.3",
        "laspy[lazrs]>=2.6",
        "pyproj>=3.6",
        "trimesh>=4.4",
        "ezdxf>=1.3",
        "jinja2>=3.1",
        "typer>=0.15",
        "rich>=13",
    ],
    extras_require={
        "gpu": ["tensorflow[and-cuda]~=2.22.1"],
        "pcd": ["pypcd4>=1.4"],
        "e57": ["pye57>=0.4.19"],
        "onnx": ["onnx", "tf2onnx>=1.17"],
        "dask": ["dask[distributed]>=2025.1"],
        "test": [
            "pmfr[pcd,e57,onnx,dask]",
            "pytest",
            "pytest-xdist",
            "hypothesis",
            "ruff~=0.17.8",
            "mypy~=2.5.0",
            "jax~=0.10.2",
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

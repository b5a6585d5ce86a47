import pytest

from nnrw.existing.names import (
    BOOKKEEPING,
    MATRIX_ELEMENT,
    MORE_THAN_COUPLING,
    UNKNOWN,
    generator_of,
    read_name,
)
from nnrw.existing.plan import StatedCoupling

SHERPA2 = {
    "MUR0.5_MUF1_PDF261000_PSMUR0.5_PSMUF1": StatedCoupling(None, 0.25, 261000),
    "MUR1.41421_MUF1_PDF261000_PSMUR1.41421_PSMUF1": StatedCoupling(None, 2.0, 261000),
    "MUR1_MUF1_PDF269000": StatedCoupling(None, 1.0, 269000),
    "MUR0.5_MUF1_PDF261000": MATRIX_ELEMENT,
    "ME_ONLY_MUR0.5_MUF1_PDF261000_PSMUR0.5_PSMUF1": MATRIX_ELEMENT,
    "ME_ONLY_MUR1_MUF1_PDF269000": MATRIX_ELEMENT,
    "MUR2_MUF2_PDF261000_PSMUR2_PSMUF2": MORE_THAN_COUPLING,
    "MUR1_MUF1_PDF261000_ASSEW": MORE_THAN_COUPLING,
    "MEWeight": BOOKKEEPING,
    "WeightNormalisation": BOOKKEEPING,
}
SHERPA3 = {
    "MUR=0.707106781187__MUF=1__LHAPDF=-1": StatedCoupling(None, 0.5, -1),
    "MUR=2__MUF=1__LHAPDF=93300__ASMZ=0.12": StatedCoupling(0.12, 4.0, 93300),
    "ME.MUR=2__ME.MUF=1__ME.LHAPDF=93300": MATRIX_ELEMENT,
    "ME.MUR=2__MUF=1__LHAPDF=93300": MATRIX_ELEMENT,
    "ME.MUR=1__ME.MUF=1__ME.LHAPDF=93300__ME.ASMZ=0.12": MATRIX_ELEMENT,
    "MUR=1__MUF=2__LHAPDF=93300": MORE_THAN_COUPLING,
    "MUR=1__MUF=1__LHAPDF.BEAM1=1__LHAPDF.BEAM2=2": MORE_THAN_COUPLING,
    "EXTRA__NTrials": BOOKKEEPING,
    "my variation #2": UNKNOWN,
}
PYTHIA8 = {
    "AUX_fsr.murfac=0.5": StatedCoupling(None, 0.25),
    "fsr:muRfac=2.0": StatedCoupling(None, 4.0),
    "isr:muRfac=1.0_fsr:muRfac=0.5": StatedCoupling(None, 0.25),
    "fsr:muRfac=2.0 isr:muRfac=2.0": MORE_THAN_COUPLING,
    "fsr:muRfac=2.0_fsr:cNS=2": MORE_THAN_COUPLING,
    "isr.murfac=0.5": "does not vary the final-state shower's coupling",
    "AUX_isr.pdf.member=0": "does not vary the final-state shower's coupling",
    "fsr:G2GG:muRfac=2.0": "varies only some of the final-state splittings",
    "Var3c_fsr:muRfac=2": UNKNOWN,
    "AUX_alphaShi": UNKNOWN,
}
NAMES = {"sherpa2": SHERPA2, "sherpa3": SHERPA3, "pythia8": PYTHIA8}


@pytest.mark.parametrize("generator", NAMES)
def test_each_generators_spellings(generator):
    assert generator_of(NAMES[generator]) == generator
    assert {name: read_name(name, generator) for name in NAMES[generator]} == NAMES[generator]


def test_free_or_mixed_names_give_no_generator():
    assert generator_of(["up", "down"]) is None
    assert generator_of([*SHERPA2, *PYTHIA8]) is None

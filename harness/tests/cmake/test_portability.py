from cuda_repros.system.files import cache_folder
from support import ROOT, call


def test_a_packs_program_finds_its_libraries_beside_it(fixture_pack):
    dynamic = call("readelf", "--dynamic", fixture_pack / "cuda-repros", env={"LC_ALL": "C"}).stdout
    assert "Library rpath: [$ORIGIN/lib]\n" in dynamic
    assert (fixture_pack / "lib/libstdc++.so.6").is_file()


def test_its_programs_hold_no_path_of_this_machine(fixture_pack):
    contents = [path.read_bytes() for path in fixture_pack.rglob("*") if path.is_file()]
    programs = [content for content in contents if content.startswith(b"\x7fELF")]
    assert len(programs) > 4
    for folder in (cache_folder(), ROOT):
        assert not any(bytes(folder) + b"/" in program for program in programs)

fn main() {
    renorm_identity::write_library_versions();
}

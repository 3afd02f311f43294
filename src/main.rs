fn main() -> std::process::ExitCode {
    cellsh::init();
    cellsh::cli::main()
}

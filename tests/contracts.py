"""Contracts for import-linter that its own can't state, since a wildcard can't stand for part of a name."""

from importlinter import Contract, ContractCheck, output


class _EachImport(Contract):
    def check(self, graph, verbose):
        faults = [
            f"{importer} -> {imported} (l.{details['line_number']})"
            for importer in sorted(graph.modules)
            for imported in sorted(graph.find_modules_directly_imported_by(importer))
            if self.forbids(graph, importer, imported)
            for details in graph.get_import_details(importer=importer, imported=imported)
        ]
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)


class PrivateModules(_EachImport):
    """A module whose name starts with an underscore is imported only from within its own package."""

    def forbids(self, graph, importer, imported):
        package, is_private, _ = imported.rpartition("._")
        return bool(is_private) and not f"{importer}.".startswith(f"{package}.")


class OwnPackage(_EachImport):
    """No module imports a package that it is in and that imports it: the circle that siblings don't show."""

    def forbids(self, graph, importer, imported):
        return importer.startswith(f"{imported}.") and graph.chain_exists(imported, importer)

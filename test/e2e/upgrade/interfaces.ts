/** Reads the contract of each public interface from a version. Only the JSON output is read from the source, by the names of its types. */
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { parse } from 'yaml';
import { Contract } from './contract.ts';
import type { Version } from './release.ts';
import { spyOn } from './spied-run.ts';

const read = (file: string) => readFileSync(file, 'utf8');

const filesIn = (folder: string, pattern: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => pattern.test(name))
    .map((name) => join(folder, name));

const chunksOf = ({ command }: Version) => filesIn(dirname(command), /\.js$/);

/** The build breaks long lines, even within a string. */
const matchesIn = (files: string[], pattern: RegExp) =>
  files.flatMap((file) => [...read(file).replaceAll('\\\n', '').matchAll(pattern)].map(([, found]) => found));

function fileThatExports({ root }: Version, name: string) {
  const declaration = new RegExp(`^export (class|interface|type) ${name}\\b`, 'm');
  const files = filesIn(join(root, 'controller'), /\.ts$/).filter((file) => declaration.test(read(file)));
  if (files.length !== 1) throw new Error(`${files.length} files in ${root} export ${name}: ${files.join(', ')}`);
  return files[0];
}

export async function commands(version: Version) {
  const contract = new Contract();
  const addFlag = (path: string, { names, withValue, withoutValue, mandatory, choices }) => {
    if (mandatory) contract.demand(path, `needs ${names[0]}`);
    for (const name of names) {
      if (withoutValue) contract.offer(`${path} ${name}`);
      if (withValue) contract.offer(`${path} ${name} VALUE`);
      contract.restrict(`${path} ${name} VALUE`, choices);
    }
  };
  const add = (parent: string, { names, operands, flags, commands }) => {
    for (const path of names.map((name) => `${parent} ${name}`.trim())) {
      contract.offer(path);
      operands.forEach(({ required, choices }, index) => {
        contract.offer(`${path} ARGUMENT${index + 1}`);
        contract.restrict(`${path} ARGUMENT${index + 1}`, choices);
        if (required) contract.demand(path, `needs ARGUMENT${index + 1}`);
      });
      for (const flag of flags) addFlag(path, flag);
      for (const command of commands) add(path, command);
    }
  };
  add('', (await spyOn(version)).program);
  for (const name of Object.keys(JSON.parse(read(join(version.root, 'package.json'))).bin)) contract.offer(name);
  return contract;
}

/** Those that the controller reads as it starts, and those that the build names for later. */
export async function variables(version: Version) {
  const atStart = (await spyOn(version)).variables.filter((name) => /^(ARGOCD|ROLLINGSYNC)_/.test(name));
  const named = matchesIn(chunksOf(version), /\benv\d*\.\s*([A-Z][A-Z_]+)\b/g);
  // Only the SOCKS library's debug log reads COLORTERM. The release bundled that library, and today's build loads it from node_modules.
  return new Contract([...atStart, ...named.filter((name) => name !== 'COLORTERM')]);
}

/** The keys under our domain that the build uses. One that only a message mentions doesn't count. */
export function annotations(version: Version) {
  return new Contract(matchesIn(chunksOf(version), /"(rollingsync\.dev\/[a-z-]+)"/g));
}

/** From what is registered, since a scrape shows no labels of a metric that has yet to count anything. */
export async function metrics(version: Version) {
  const linesOf = ({ name, type, labelNames }) => [`${type} ${name}`, ...labelNames.map((key) => `${name}{${key}}`)];
  return new Contract((await spyOn(version)).metrics.flatMap(linesOf));
}

/** The types that `status`, `history`, `plan` and `check` print. */
const PRINTED_TYPES = ['SetView', 'SetPlan', 'LocatedFinding', 'SetReport', 'HandbackReport'];

/** From the types, since no output has every optional field and every value. */
export async function jsonOutput(version: Version) {
  const { default: ts } = await import('typescript');
  const files = PRINTED_TYPES.map((name) => fileThatExports(version, name));
  const options = { strict: true, types: [], lib: ['lib.es5.d.ts'], module: ts.ModuleKind.Preserve };
  const program = ts.createProgram(files, options);
  const checker = program.getTypeChecker();
  const contract = new Contract();
  const add = (path: string, type) => {
    if (type.isUnion()) for (const member of type.types) add(path, member);
    else if (type.isStringLiteral()) contract.offer(`${path} = ${type.value}`);
    else if (checker.isArrayType(type)) add(`${path}[]`, checker.getTypeArguments(type)[0]);
    else if (type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) {
      for (const field of type.getProperties()) add(`${path}.${field.name}`, checker.getTypeOfSymbol(field));
    } else if (!(type.flags & ts.TypeFlags.Undefined)) {
      contract.offer(`${path}: ${checker.typeToString(checker.getBaseTypeOfLiteralType(type))}`);
    }
  };
  PRINTED_TYPES.forEach((name, index) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(files[index]));
    add(name, checker.getDeclaredTypeOfSymbol(checker.tryGetMemberInModuleExports(name, module)));
  });
  return contract;
}

function addSchema(contract: Contract, path: string, schema) {
  contract.offer(path);
  if (schema.type) contract.offer(`${path}: ${schema.type}`);
  contract.restrict(path, schema.enum);
  for (const field of schema.required ?? []) contract.demand(path, `needs ${field}`);
  for (const [name, field] of Object.entries(schema.properties ?? {})) addSchema(contract, `${path}.${name}`, field);
  if (schema.items) addSchema(contract, `${path}[]`, schema.items);
  if (schema.additionalProperties) addSchema(contract, `${path}.*`, schema.additionalProperties);
}

export function crds({ root }: Version) {
  const contract = new Contract();
  for (const file of filesIn(join(root, 'crds'), /\.yaml$/)) {
    const { group, scope, names, versions } = parse(read(file)).spec;
    for (const name of Object.values(names).flat()) contract.offer(`${scope} ${name}.${group}`);
    for (const { name, schema, subresources = {}, additionalPrinterColumns = [] } of versions.filter((v) => v.served)) {
      const path = `${names.kind}/${name}`;
      addSchema(contract, path, schema.openAPIV3Schema);
      for (const subresource of Object.keys(subresources)) contract.offer(`${path} subresource ${subresource}`);
      for (const column of additionalPrinterColumns) contract.offer(`${path} column ${column.name}`);
    }
  }
  return contract;
}

/** The chart's schema refuses every value that it doesn't list. */
export function helmValues({ root }: Version) {
  const contract = new Contract();
  addSchema(contract, 'values', JSON.parse(read(join(root, 'config/chart/values.schema.json'))));
  return contract;
}

/** The folders that a user's own kustomization can name. */
export function kustomizations({ root }: Version) {
  const files = ['config', 'crds'].flatMap((name) => filesIn(join(root, name), /(^|\/)kustomization(\.yaml)?$/i));
  return new Contract(files.map((file) => relative(root, dirname(file))));
}

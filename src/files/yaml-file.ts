import {
  type Document,
  isAlias,
  isCollection,
  isMap,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  type Scalar,
  type Tags,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from 'yaml';
import { readText, saveFile } from './text.js';

type Path = readonly string[];

/** Numbers are written back as they were typed, since `01234` may be meant as text. */
function asTypedTag(tag: Tags[number]): Tags[number] {
  if (typeof tag === 'string' || tag.collection || !/:(int|float)$/.test(tag.tag)) return tag;
  return { ...tag, stringify: ({ source, value }: Scalar) => source ?? String(value) };
}

function copyOf(original: Scalar | YAMLMap | YAMLSeq): Node {
  const copy = original.clone() as Node;
  visit(copy, {
    Value(_, node) {
      node.anchor = '';
    },
  });
  return copy;
}

/** Edits a YAML file that a user wrote, and keeps its comments. An edit never reaches what only shares an anchor. */
export class YamlFile {
  private constructor(
    readonly path: string,
    private readonly source: string,
    private readonly document: Document,
  ) {}

  static async open(path: string): Promise<YamlFile> {
    const source = await readText(path);
    const options = { merge: true, stringKeys: true, customTags: (tags: Tags) => tags.map(asTypedTag) };
    const document = parseDocument(source.replace(/\r\n?/g, '\n'), options);
    return new YamlFile(path, source, document);
  }

  valueAt(path: Path): unknown {
    return path.reduce<unknown>(
      (value, key) => (value instanceof Object && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined),
      this.document.toJS(),
    );
  }

  set(path: Path, value: unknown): void {
    const parent = this.own(path.slice(0, -1), {}) as YAMLMap;
    // Of rules, the last that fits counts.
    parent.delete(path.at(-1));
    parent.set(path.at(-1), this.document.createNode(value));
  }

  /** Unlike `set`, it leaves the entry in its place, with its comments. */
  replace(path: Path, text: string): void {
    const parent = this.own(path.slice(0, -1), {}) as YAMLMap;
    const [old, node] = [parent.get(path.at(-1), true), this.document.createNode(text)];
    if (isScalar(old)) {
      node.comment = old.comment ?? null;
      this.unshare(old);
    }
    parent.set(path.at(-1), node);
  }

  remove(path: Path): void {
    const parent = this.own(path.slice(0, -1), {}) as YAMLMap;
    const old = parent.get(path.at(-1), true);
    if (isScalar(old) || isCollection(old)) visit(old, { Value: (_, node) => this.unshare(node) });
    parent.delete(path.at(-1));
  }

  /** To a list, unless it is there. */
  add(path: Path, item: string): void {
    const known = this.valueAt(path);
    if (!(Array.isArray(known) && known.includes(item)))
      (this.own(path, []) as YAMLSeq).add(this.document.createNode(item));
  }

  save(): Promise<void> {
    const indent = /^( +)[^\s#-]/m.exec(this.source)?.[1]?.length ?? 2;
    const text = this.document.toString({ lineWidth: 0, indent });
    return saveFile(this.path, this.source.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  }

  /** The collection at the path, as one that nothing else shares. `empty` is what it is if it is absent. */
  private own(path: Path, empty: object): Node {
    const { document } = this;
    if (path.length === 0) {
      if (!isMap(document.contents)) document.contents = document.createNode({});
      return document.contents as Node;
    }
    const parent = this.own(path.slice(0, -1), {}) as YAMLMap;
    const node = parent.get(path.at(-1), true);
    if (!isCollection(node)) {
      const shared = this.inherited(parent, path.at(-1));
      const copy = shared ? copyOf(shared) : document.createNode(empty);
      parent.set(path.at(-1), copy);
      return copy;
    }
    this.unshare(node);
    return node;
  }

  /** Gives each alias of the node a copy of its own. */
  private unshare(node: Scalar | YAMLMap | YAMLSeq): void {
    if (!node.anchor) return;
    visit(this.document, {
      Alias: (_, alias) => (alias.resolve(this.document) === node ? copyOf(node) : undefined),
    });
    node.anchor = '';
  }

  /** The collection that a key stands for, through aliases and merge keys. */
  private inherited(map: YAMLMap, key: string | undefined): YAMLMap | YAMLSeq | undefined {
    const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(this.document) : node);
    const own = resolved(map.get(key, true));
    if (own) return isCollection(own) ? own : undefined;
    const merged = resolved(map.items.find((pair) => isScalar(pair.key) && pair.key.source === '<<')?.value);
    const sources = (isSeq(merged) ? merged.items.map(resolved) : [merged]).filter(isMap);
    return sources.map((source) => this.inherited(source, key)).find(Boolean);
  }
}

struct Cells { using value_type = int; };
#ifdef WORKAROUND
#define TYPE_OF(member) Cells
#else
#define TYPE_OF(member) decltype(member)
#endif

#ifdef ALIAS
struct Tables { Cells cells; };
struct Reader {
  const Tables& tables;
  template <class T> T first() const {
    using Table = TYPE_OF(tables.cells);
    using Cell = typename Table::value_type;
    return Cell();
  }
};
double first(const Reader& reader) { return reader.first<double>(); }
#else
template <class T> struct Base {};
template <class T> struct Grid : Base<T> {
  Cells cells;
  using Cell = typename TYPE_OF(cells)::value_type;
};
Grid<float> grid;
#endif

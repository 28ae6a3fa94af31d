import java.io.StringReader;
import java.sql.*;
import java.util.Arrays;
import org.postgresql.PGConnection;

public class WithJdbc {
  public static void main(String[] args) throws Exception {
    try (Connection db = DriverManager.getConnection(args[0])) {
      db.setAutoCommit(false);
      db.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);

      PreparedStatement insert = db.prepareStatement("INSERT INTO notes VALUES (?, ?)");
      for (int n = 2; n < 10; n++) {
        insert.setInt(1, n);
        insert.setString(2, "batch " + n);
        insert.addBatch();
      }
      System.out.println(Arrays.toString(insert.executeBatch()));

      Savepoint before = db.setSavepoint();
      try {
        insert.executeUpdate();
      } catch (SQLException error) {
        System.out.println(error.getSQLState() + " " + error.getMessage());
        db.rollback(before);
      }

      PreparedStatement select = db.prepareStatement("SELECT * FROM notes ORDER BY id");
      select.setFetchSize(2);
      for (ResultSet rows = select.executeQuery(); rows.next(); ) System.out.println(rows.getString("body"));

      // The driver finds the table and its key from the oids in the row description and from the catalog.
      ResultSet editable = db.createStatement(ResultSet.TYPE_FORWARD_ONLY, ResultSet.CONCUR_UPDATABLE)
          .executeQuery("SELECT id, body FROM notes WHERE id = 1");
      System.out.println(editable.getMetaData().getTableName(1) + " " + editable.getMetaData().isNullable(1));
      editable.next();
      editable.updateString("body", "edited");
      editable.updateRow();

      System.out.println(db.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY notes FROM STDIN", new StringReader("20\tcopied\n")));
      db.commit();

      Statement sleeper = db.createStatement();
      sleeper.setQueryTimeout(1);
      try {
        sleeper.execute("SELECT pg_sleep(30)");
      } catch (SQLException error) {
        System.out.println("cancelled " + error.getSQLState());
      }
    }
  }
}

// The JVM's half of a job on Spark. It decides nothing: it lends Hadoop's file
// systems and Spark's scheduler to the Go processes, which speak in the messages
// that wire.go describes. Records pass through as bytes and are never decoded.
package mapreduce

import java.io._
import java.nio.ByteBuffer
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}
import java.util.concurrent.{LinkedBlockingQueue, TimeUnit}
import java.util.concurrent.atomic.AtomicLong

import scala.reflect.ClassTag

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FSDataInputStream, FSDataOutputStream, FileStatus, FileSystem, FileUtil, LocalFileSystem, Path}
import org.apache.hadoop.util.ShutdownHookManager
import org.apache.spark._
import org.apache.spark.rdd.ShuffledRDD
import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskStart}
import org.apache.spark.serializer.{DeserializationStream, SerializationStream, Serializer, SerializerInstance}
import org.apache.spark.util.SerializableConfiguration

class Wire(input: InputStream, output: OutputStream) {
  private val in = new DataInputStream(new BufferedInputStream(input))
  private val out = new DataOutputStream(new BufferedOutputStream(output))

  def receive(): Vector[Array[Byte]] = Vector.fill(in.readInt())(Wire.readField(in))

  def send(fields: Any*): Unit = {
    out.writeInt(fields.length)
    for (field <- fields) {
      val bytes = field match {
        case raw: Array[Byte] => raw
        case other => other.toString.getBytes(UTF_8)
      }
      out.writeInt(bytes.length)
      out.write(bytes)
    }
    out.flush()
  }

  def answer(reply: => Seq[Any]): Unit =
    send((try "ok" +: reply catch { case e: Exception => Seq("error", JobFailure.explain(e)) }): _*)
}

object Wire {
  def readField(in: DataInputStream): Array[Byte] = {
    val field = new Array[Byte](in.readInt())
    in.readFully(field)
    field
  }
  def text(field: Array[Byte]) = new String(field, UTF_8)
  def number(field: Array[Byte]) = text(field).toLong
}
import Wire.{number, text}

class JobFailure(cause: String) extends RuntimeException(cause)

object JobFailure {
  // Spark retries a task after any exception but this one, which so stands for a fault that every attempt would meet.
  private val Mark = "the fault is final: "
  def forGood(cause: String) = new NotSerializableException(Mark + cause)

  def explain(e: Throwable): String =
    Iterator.iterate(e)(_.getCause).takeWhile(_ != null).collectFirst {
      case f: JobFailure => f.getMessage
      case f if String.valueOf(f.getMessage).contains(Mark) => f.getMessage.split(Mark, 2)(1)
    }
      .getOrElse(e.toString.split("\n").filterNot(_.startsWith("\tat ")).take(5).mkString("\n"))
}

// Storage serves the requests about files.
class Storage(conf: Configuration) extends Closeable {
  private var reading: (Path, FSDataInputStream) = _
  private var writing: FSDataOutputStream = _

  // The raw local system writes no .crc files, which a later local run would leave stale.
  private def system(path: Path): FileSystem = path.getFileSystem(conf) match {
    case local: LocalFileSystem => local.getRawFileSystem
    case other => other
  }

  private def describe(found: Array[FileStatus]): Seq[Any] =
    found.toSeq.flatMap(s => Seq[Any](s.getPath, s.isDirectory, s.getLen, s.getModificationTime))

  private def must(done: Boolean, what: String): Seq[Any] = if (done) Nil else throw new IOException("could not " + what)

  def serve(request: Vector[Array[Byte]]): Seq[Any] = {
    val path = new Path(text(request(1)))
    val fs = system(path)
    text(request(0)) match {
      case "qualify" => Seq(fs.makeQualified(path))
      case "stat" => try describe(Array(fs.getFileStatus(path))) catch { case _: FileNotFoundException => Nil }
      case "glob" => describe(Option(fs.globStatus(path)).getOrElse(Array.empty[FileStatus]))
      case "list" => describe(fs.listStatus(path))
      case "read" =>
        if (reading == null || reading._1 != path) {
          close()
          reading = (path, fs.open(path))
        }
        val bytes = new Array[Byte](number(request(3)).toInt)
        reading._2.seek(number(request(2)))
        reading._2.readFully(bytes)
        Seq(bytes)
      case "create" => writing = fs.create(path); Nil
      case "write" => writing.write(request(2)); Nil
      case "commit" =>
        if (writing.hasCapability("hsync")) writing.hsync()
        writing.close()
        writing = null
        Nil
      case "rename" => must(fs.rename(path, new Path(text(request(2)))), s"rename $path")
      case "remove" => must(fs.delete(path, false), s"remove $path")
    }
  }

  def destroy(path: Path): Unit = system(path).delete(path, true)

  def close(): Unit = {
    if (reading != null) reading._2.close()
    if (writing != null) writing.close()
    reading = null
    writing = null
  }
}

case class Job(order: Array[Byte], scratch: String, conf: SerializableConfiguration)

// An Attempt is one Go process beside one Spark task, and the records that it sends.
// RDD.pipe would not do: it carries lines of text, in one direction at a time.
class Attempt(job: Job, phase: String, split: Array[Byte], input: Iterator[Array[Byte]]) {
  private val context = TaskContext.get()
  private val storage = new Storage(job.conf.value)
  private val parent = Paths.get(if (job.scratch.isEmpty) SparkFiles.getRootDirectory() else job.scratch).toAbsolutePath
  private val dir = try Files.createTempDirectory(Files.createDirectories(parent), "_mr-task-").toFile catch {
    case e: IOException => throw new JobFailure(s"an executor cannot make a folder in $parent; choose another with -scratch: $e")
  }
  private val log = new File(dir, "log")
  private def shipped(name: String) = new File(SparkFiles.get(name)).getAbsolutePath

  // The wire moves to descriptors 3 and 4, so that what a job prints cannot reach it.
  private val process = new ProcessBuilder("/bin/sh", "-c", "exec \"$@\" 3<&0 4>&1 1>&2 </dev/null", "sh",
    shipped("mr-binary"), "executor", dir.getPath, shipped("mr-job.so")).redirectError(log).start()
  private val wire = new Wire(process.getInputStream, process.getOutputStream)

  context.addTaskCompletionListener[Unit] { _ =>
    process.destroyForcibly().waitFor()
    try Files.copy(log.toPath, System.err) finally FileUtil.fullyDelete(dir)
    storage.close()
  }

  private def talk[T](exchange: => T): T = try exchange catch {
    case _: IOException =>
      val status = if (process.waitFor(5, TimeUnit.SECONDS)) process.exitValue.toString else "unknown"
      val said = new RandomAccessFile(log, "r")
      val tail = new Array[Byte](math.min(said.length, 2000L).toInt)
      try { said.seek(said.length - tail.length); said.readFully(tail) } finally said.close()
      throw new JobFailure(s"$phase ${context.partitionId()} lost its process, with exit status $status\n${text(tail)}")
  }

  @scala.annotation.tailrec
  private def next(): Option[(Int, Array[Byte])] = {
    val message = talk(wire.receive())
    if (context.isInterrupted()) throw new TaskKilledException()
    text(message(0)) match {
      case "record" => Some((number(message(1)).toInt, message(2)))
      case "done" => None
      case "failed" => throw new JobFailure(text(message(1)))
      case "fault" => throw JobFailure.forGood(text(message(1)))
      case "beat" => next()
      case _ => talk(wire.answer(storage.serve(message))); next()
    }
  }

  def records(): Iterator[(Int, Array[Byte])] = {
    talk(wire.send(phase, context.partitionId(), context.taskAttemptId(), job.order, split))
    input.foreach(bytes => talk(wire.send(bytes)))
    talk(wire.send())
    Iterator.continually(next()).takeWhile(_.isDefined).map(_.get)
  }
}

// AsTheyAre writes a shuffle's partition numbers and records whole. Java's serializer copies each through a buffer of 1 KiB.
class AsTheyAre extends Serializer with Serializable {
  def newInstance(): SerializerInstance = new SerializerInstance {
    def serialize[T: ClassTag](t: T): ByteBuffer = throw new UnsupportedOperationException("a shuffle uses streams")
    def deserialize[T: ClassTag](bytes: ByteBuffer): T = throw new UnsupportedOperationException("a shuffle uses streams")
    def deserialize[T: ClassTag](bytes: ByteBuffer, loader: ClassLoader): T = deserialize[T](bytes)

    def serializeStream(sink: OutputStream): SerializationStream = new SerializationStream {
      private val out = new DataOutputStream(sink)
      def writeObject[T: ClassTag](t: T): SerializationStream = {
        t match {
          case partition: Int => out.writeInt(partition)
          case record: Array[Byte] => out.writeInt(record.length); out.write(record)
        }
        this
      }
      def flush(): Unit = out.flush()
      def close(): Unit = out.close()
    }

    def deserializeStream(source: InputStream): DeserializationStream = new DeserializationStream {
      private val in = new DataInputStream(source)
      override def readKey[T: ClassTag](): T = in.readInt().asInstanceOf[T]
      def readObject[T: ClassTag](): T = Wire.readField(in).asInstanceOf[T]
      def close(): Unit = in.close()
    }
  }
}

// Rehearsal loads the classes that a job needs, for the JVM to archive.
object Rehearsal {
  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf())
    val conf = sc.broadcast(new SerializableConfiguration(sc.hadoopConfiguration))
    val records = sc.parallelize(Seq(0, 1)).map(n => (n, Array(FileSystem.getLocal(conf.value.value).getScheme.length.toByte)))
    new ShuffledRDD[Int, Array[Byte], Array[Byte]](records, new HashPartitioner(2)).setSerializer(new AsTheyAre).values.collect()
    sc.stop()
  }
}

object Driver {
  @volatile private var doomed: List[Path] = Nil

  // run returns only the tasks' reports. Their output goes to files.
  private def run(sc: SparkContext, job: Job, phase: String, reduces: Int, splits: Seq[Array[Byte]]): Seq[Any] = {
    val shared = sc.broadcast(job)
    val mapped = sc.parallelize(splits, math.max(splits.length, 1))
      .flatMap(split => new Attempt(shared.value, phase, split, Iterator.empty).records())
    val last = if (reduces == 0) mapped else new ShuffledRDD[Int, Array[Byte], Array[Byte]](mapped, new HashPartitioner(reduces)) // An Int is its own hash.
      .setSerializer(new AsTheyAre)
      .mapPartitions(input => new Attempt(shared.value, "reduce", Array.empty[Byte], input.map(_._2)).records())
    last.values.collect().toSeq
  }

  def main(shipped: Array[String]): Unit = {
    val wire = new Wire(new FileInputStream("/dev/fd/3"), new FileOutputStream("/dev/fd/4"))
    val requests = new LinkedBlockingQueue[Vector[Array[Byte]]]()
    // However mr ends, its pipe closes, and that ends the application.
    val listener = new Thread(() => try while (true) requests.put(wire.receive()) catch { case _: IOException => System.exit(0) })
    listener.setDaemon(true)
    listener.start()

    val sc = new SparkContext(new SparkConf())
    shipped.foreach(path => sc.addFile(new File(path).toURI.toString))
    val retries = new AtomicLong()
    sc.addSparkListener(new SparkListener {
      override def onTaskStart(e: SparkListenerTaskStart): Unit =
        if (e.stageAttemptId > 0 || e.taskInfo.attemptNumber > 0) retries.incrementAndGet()
    })
    val storage = new Storage(sc.hadoopConfiguration)
    // After Spark's own hook has stopped the tasks, and before Hadoop's closes the file systems.
    ShutdownHookManager.get().addShutdownHook(() => {
      FileUtil.fullyDelete(new File(shipped(0)).getParentFile) // mr's copies, in case it was killed
      doomed.foreach(storage.destroy)
    }, FileSystem.SHUTDOWN_HOOK_PRIORITY + 1)
    while (true) {
      val request = requests.take()
      wire.answer(text(request(0)) match {
        case "hello" => Seq(sc.version, sc.applicationId, sc.uiWebUrl.getOrElse(""), FileSystem.getDefaultUri(sc.hadoopConfiguration).getScheme)
        case "remove-at-exit" => doomed ::= new Path(text(request(1))); Nil
        case "keep-at-exit" => doomed = doomed.filterNot(_ == new Path(text(request(1)))); Nil
        case "run" =>
          val job = Job(request(1), text(request(2)), new SerializableConfiguration(sc.hadoopConfiguration))
          run(sc, job, text(request(3)), number(request(4)).toInt, request.drop(5))
        case "retries" => Seq(retries.getAndSet(0))
        case "stop" => sc.stop(); Seq(retries.get)
        case _ => storage.serve(request)
      })
    }
  }
}
